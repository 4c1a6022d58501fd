#pragma once

#include "formats/cubes/cube.h"

namespace unscatter::formats {

/// The cubes in a folder as the frames of one video, in the order of their names with numbers by
/// value. It leaves out the `references`, and says so of any other files that are named as such.
/// Throws InvalidInput.
Cube open_frame_folder(const Path& folder, const CubeOptions& options,
                       const std::vector<Path>& references);

}  // namespace unscatter::formats
