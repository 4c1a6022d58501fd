// A frame camera's references, which differ from row to row. Everything throws InvalidInput.
#pragma once

#include "core/imaging/frames/frame.h"
#include "formats/cubes/cube.h"

namespace unscatter::cli {

/// True if the lines of its first frame differ by more than noise, as under a frame camera's lens.
/// A push-broom camera's are all of one row of the sensor.
bool lines_differ(const formats::Cube& white);

/// (scan - dark) / (white - dark), each pixel with its own white. A dark of another length is
/// averaged over its lines.
formats::Cube divided_by(const formats::Cube& scan, const formats::Cube& white,
                         const std::optional<formats::Cube>& dark, float saturation_level);

/// A white from the mean of a tile in the first frame. `region` is X,Y,W,H. The `dark` and the
/// result are float32 in BIL, of one line or of a whole frame.
std::vector<float> white_in_region(const formats::Cube& scan, const std::string& region,
                                   const std::optional<FrameSettings::Mosaic>& mosaic,
                                   const LineView& dark);

}  // namespace unscatter::cli
