#pragma once

#include "formats/spectra/meaning.h"

namespace unscatter::formats {

/// ENVI's spectral library, by its header or its data. Throws InvalidInput that names the file.
std::deque<Series> read_spectral_library(const Path& path, Remarks& notes);

}  // namespace unscatter::formats
