#pragma once

#include "core/imaging/region.h"
#include "formats/text/files.h"

namespace unscatter::formats {

/// A region for each value but 0 of a PNG file or a cube of one band, in rising order. It is named
/// by that number, or by its colour, as in "#ff8000". Throws InvalidInput that names the file.
std::vector<Region> read_label_image(const Path& path);

}  // namespace unscatter::formats
