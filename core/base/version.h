#pragma once

#include <string>
#include <string_view>

namespace unscatter {

/// The release, as MAJOR.MINOR.PATCH.
std::string version();

/// The PNG text chunk that marks a picture as ours: its type, its keyword and its text.
inline constexpr std::string_view kPictureMark{"tEXtSoftware\0unscatter", 22};

}  // namespace unscatter
