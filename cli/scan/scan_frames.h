// A video or a mosaic, as the server gets it and as the pictures show it.
#pragma once

#include "core/imaging/frames/frame.h"
#include "formats/cubes/cube.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::cli {

/// Gives each frame as one line of all its pixels, with the type and the layout of the video's
/// lines.
formats::Cube::Reader whole_frames(const formats::Cube& video);

/// The reflectance at each pixel of the maps, before any pooling. `setup` is for the frames of
/// `raw`. Throws InvalidInput.
formats::Cube spectra_of(const formats::Cube& raw, const v1::StreamSetup& setup,
                         const std::optional<v1::References>& references);

}  // namespace unscatter::cli
