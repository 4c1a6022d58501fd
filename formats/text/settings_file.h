#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

namespace unscatter::formats {

/// The values of a flat TOML file, each spelled as on a command line. Throws InvalidInput that
/// names the line, also for any key that is not `known`.
std::map<std::string, std::string> parse_settings(std::string_view toml,
                                                  std::span<const std::string_view> known);

}  // namespace unscatter::formats
