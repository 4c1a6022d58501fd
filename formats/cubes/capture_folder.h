#pragma once
// Where cameras' programs leave a scan and its references. Everything throws InvalidInput where
// several files could be meant.

#include <optional>

#include "formats/text/files.h"

namespace unscatter::formats {

/// `path` itself, unless it is a folder. Then the one ENVI header in it, or in its `capture`
/// folder, that is not a reference.
Path scan_at(const Path& path);

/// ENVI headers.
struct ReferenceFiles {
  std::optional<Path> white;
  std::optional<Path> dark;
  std::optional<Path> dark_of_white;  ///< Where the white had an exposure of its own.
};

/// Specim's WHITEREF_NAME, DARKREF_NAME and WHITEDARKREF_NAME beside the header NAME.hdr. If
/// `any_name`, also the folder's only such file of another name, and Headwall's whiteReference and
/// darkReference.
ReferenceFiles references_beside(const Path& header, bool any_name);

/// True if a white reference of any name lies beside the header.
bool has_a_white_beside(const Path& header);

}  // namespace unscatter::formats
