#pragma once
// What the readers of TOML files share. Each throws InvalidInput that names the line.

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "core/error.h"
#include "core/text.h"

namespace unscatter::formats {

[[noreturn]] inline void refuse(const toml::node& node, const std::string& message) {
  throw InvalidInput(fmt::format("line {}: {}", node.source().begin.line, message));
}

inline void check_keys(const toml::table& table, std::span<const std::string_view> known) {
  for (const auto& [key, node] : table) {
    if (std::ranges::count(known, key.str()) == 0) {
      refuse(node, fmt::format("unknown key {}; {}", quote(key), suggest(key, known)));
    }
  }
}

inline toml::table parse_toml(std::string_view text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InvalidInput(
        fmt::format("line {}: not TOML: {}", error.source().begin.line, error.description()));
  }
}

}  // namespace unscatter::formats
