#pragma once

#include "formats/cubes/cube.h"
#include "formats/text/result_folder.h"

namespace unscatter::formats {

ResultFile ome_tiff_file(std::string name);

/// Writes a float32 page for each frame and band, with the bands' names as those of the channels.
/// Failures throw std::runtime_error.
void write_ome_tiff(OutputFile& file, const Cube& maps);

}  // namespace unscatter::formats
