// A cube from a file of arrays: which array it is, and which of its axes is which.
#pragma once

#include "formats/cubes/cube.h"

namespace unscatter::formats {

/// `variable` is empty, or names one of the file's arrays. Throws InvalidInput, which for a file
/// that could be read in two ways says how to settle that.
Cube open_array_cube(const Path& path, const std::string& variable, const CubeOptions& options);

}  // namespace unscatter::formats
