#pragma once

#include <memory>

#include <tiffio.h>

#include "formats/text/files.h"

namespace unscatter::formats {

/// Null if it cannot be opened. libtiff prints nothing: its functions' results tell of failures.
inline std::shared_ptr<TIFF> open_tiff_file(const Path& path, const char* mode) {
  TIFFSetErrorHandler(nullptr);
  TIFFSetWarningHandler(nullptr);
  TIFF* const file = TIFFOpen(path.c_str(), mode);
  return file == nullptr ? nullptr : std::shared_ptr<TIFF>(file, TIFFClose);
}

}  // namespace unscatter::formats
