#pragma once

#include "formats/text/files.h"

namespace unscatter::formats {

enum class TomlKind : std::uint8_t { kModel, kProblem, kOptics };

/// By the keys that only such a file has. Throws InvalidInput if it is not TOML.
TomlKind toml_kind(const Path& path);

}  // namespace unscatter::formats
