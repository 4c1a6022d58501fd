#pragma once

#include <string>
#include <string_view>

namespace unscatter::formats {

/// Text as people save it, as UTF-8 with "\n" ending its lines. It may be in UTF-8, UTF-16 or
/// Latin-1, and have a byte order mark and any mix of line endings.
std::string decode_text(std::string_view bytes);

}  // namespace unscatter::formats
