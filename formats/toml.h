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

inline double number(const toml::node& node, std::string_view name) {
  const std::optional<double> value = node.is_number() ? node.value<double>() : std::nullopt;
  if (!value) {
    refuse(node,
           fmt::format("{} is not a number; expected one without quotes or units, such as 0.5",
                       quote(name)));
  }
  return *value;
}

inline std::optional<double> optional_number(const toml::table& table, std::string_view key) {
  const toml::node* value = table.get(key);
  return value != nullptr ? std::optional(number(*value, key)) : std::nullopt;
}

/// A list of numbers, or a single one.
inline std::vector<double> numbers(const toml::node& node, std::string_view name) {
  if (!node.is_array()) {
    return {number(node, name)};
  }
  std::vector<double> result;
  for (const toml::node& element : *node.as_array()) {
    result.push_back(number(element, name));
  }
  return result;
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
