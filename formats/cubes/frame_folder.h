#pragma once

#include "formats/cubes/cube.h"

namespace unscatter::formats {

/// The cubes in a folder as the frames of one video, in the order of their names with numbers by
/// value. Files whose names begin with white or dark are left out. Throws InvalidInput.
Cube open_frame_folder(const Path& folder, const CubeOptions& options);

}  // namespace unscatter::formats
