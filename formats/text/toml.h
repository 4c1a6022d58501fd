#pragma once
// What the readers of TOML files share. Each throws InvalidInput that names the line.

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "core/base/check.h"
#include "core/base/text.h"

namespace unscatter::formats {

inline constexpr std::size_t kMaxTomlBytes = 1 << 20;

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

template <std::size_t N>
std::array<double, N> fixed_list(const toml::table& table, std::string_view key,
                                 std::string_view expected, std::array<double, N> otherwise) {
  if (const toml::node* node = table.get(key)) {
    const std::vector<double> given = numbers(*node, key);
    if (given.size() != N) {
      refuse(*node, fmt::format("{} is not {} numbers; expected {}", key, N, expected));
    }
    std::ranges::copy(given, otherwise.begin());
  }
  return otherwise;
}

inline const toml::node& required(const toml::table& table, std::string_view key) {
  const toml::node* node = table.get(key);
  if (node == nullptr) {
    refuse(table, fmt::format("{} is missing", key));
  }
  return *node;
}

inline std::int64_t counted(const toml::table& table, std::string_view key,
                            std::int64_t otherwise) {
  const toml::node* node = table.get(key);
  if (node == nullptr) {
    return otherwise;
  }
  const double value = number(*node, key);
  return in_context(fmt::format("line {}", node->source().begin.line), [&] {
    return static_cast<std::int64_t>(whole_number(key, value, {.low = 0, .high = UINT32_MAX}));
  });
}

/// The place of a word among `words`, whatever its case.
inline int word_among(const toml::node& node, std::string_view key,
                      std::span<const std::string_view> words) {
  const std::string word = lower_case(trim(node.value_or(std::string_view())));
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) {
    refuse(node, fmt::format(R"({} is {}; expected "{}")", key,
                             node.is_string() ? quote(word) : "not a word",
                             fmt::join(words, R"(" or ")")));
  }
  return static_cast<int>(found - words.begin());
}

/// A key that is added at a file's end lands in its last table.
inline void check_misplaced(const toml::table& table, std::string_view heading,
                            std::span<const std::string_view> top_keys) {
  for (const std::string_view top : top_keys) {
    if (const toml::node* misplaced = table.get(top)) {
      refuse(*misplaced,
             fmt::format(
                 "{} is under {}, but is for the whole file; expected it above the first table",
                 top, heading));
    }
  }
}

inline std::vector<const toml::table*> tables_under(const toml::table& root, std::string_view key,
                                                    std::span<const std::string_view> top_keys) {
  std::vector<const toml::table*> tables;
  if (const toml::node* node = root.get(key)) {
    if (!node->is_array_of_tables()) {
      refuse(*node, fmt::format("{0} is not a list of tables; expected [[{0}]] before each", key));
    }
    for (const toml::node& each : *node->as_array()) {
      check_misplaced(*tables.emplace_back(each.as_table()), fmt::format("[[{}]]", key), top_keys);
    }
  }
  return tables;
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
