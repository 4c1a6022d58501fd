#include "formats/envi_fields.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/error.h"
#include "core/text.h"

namespace unscatter::formats {
namespace {

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

std::string normal_key(std::string_view key) {
  std::string spelled = lower_case(key);
  std::ranges::replace(spelled, '_', ' ');
  return fmt::format("{}", fmt::join(split(spelled, " \t"), " "));
}

/// Takes `{...}` off the front of `text`, and returns what is inside.
std::string_view take_braces(std::string_view& text, const std::string& key) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == '{') - static_cast<int>(text[at] == '}');
    if (depth == 0) {
      const std::string_view inside = text.substr(1, at - 1);
      text.remove_prefix(at + 1);
      return inside;
    }
  }
  throw InvalidInput(
      fmt::format("the brace that opens {} is never closed; is the header cut short?", quote(key)));
}

/// Takes the value off the front of `text`, which starts after the equals sign.
std::string_view take_value(std::string_view& text, const std::string& key) {
  const std::size_t start = text.find_first_not_of(" \t\n");
  if (start != std::string_view::npos && text[start] == '{') {
    text.remove_prefix(start);
    return take_braces(text, key);
  }
  const std::string_view line = take_line(text);
  return line.substr(0, line.find(';'));
}

}  // namespace

EnviFields::EnviFields(std::string_view text) {
  bool signed_as_envi = false;
  while (!text.empty()) {
    std::string_view after_line = text;
    const std::string_view line = take_line(after_line);
    const std::size_t equals = line.find('=');
    const bool comment = trim(line).starts_with(';') || trim(line).starts_with('#');
    if (comment || equals == std::string_view::npos) {
      signed_as_envi = signed_as_envi || lower_case(trim(line)).starts_with("envi");
      text = after_line;
      continue;
    }
    const std::string key = normal_key(line.substr(0, equals));
    text.remove_prefix(equals + 1);
    values_.emplace(key, trim(take_value(text, key)));
  }
  if (!signed_as_envi && !values_.contains("samples")) {
    throw InvalidInput(
        "this is not an ENVI header; expected a first line \"ENVI\", then lines such as "
        "\"samples = 1600\"");
  }
}

std::optional<std::string> EnviFields::text(const std::string& key) const {
  const auto [first, end] = values_.equal_range(key);
  for (auto other = first; other != end; ++other) {
    if (other->second != first->second && key != "description") {
      throw InvalidInput(fmt::format("\"{}\" is given twice, as {} and as {}; expected one value",
                                     key, quote(first->second), quote(other->second)));
    }
  }
  if (first == end || first->second.empty()) {
    return std::nullopt;
  }
  return first->second;
}

std::optional<double> EnviFields::number(const std::string& key) const {
  const std::optional<std::string> spelled = text(key);
  if (!spelled) {
    return std::nullopt;
  }
  const std::optional<double> value = parse_number(*spelled);
  if (!value) {
    throw InvalidInput(fmt::format("\"{}\" is {}; expected a number", key, quote(*spelled)));
  }
  return value;
}

std::optional<std::int64_t> EnviFields::whole_number(const std::string& key, std::int64_t least,
                                                     std::int64_t most) const {
  const std::optional<double> value = number(key);
  if (!value) {
    return std::nullopt;
  }
  const bool valid = *value >= static_cast<double>(least) && *value <= static_cast<double>(most) &&
                     *value == std::floor(*value);
  if (!valid) {
    throw InvalidInput(fmt::format("\"{}\" is {}; expected a whole number from {} to {}", key,
                                   *value, least, most));
  }
  return static_cast<std::int64_t>(*value);
}

std::vector<std::string> EnviFields::names(const std::string& key) const {
  const std::string list = text(key).value_or("");
  std::vector<std::string> result;
  for (const std::string_view name : split(list, ",")) {
    if (!trim(name).empty()) {
      result.emplace_back(trim(name));
    }
  }
  return result;
}

std::vector<double> EnviFields::numbers(const std::string& key) const {
  const std::string list = text(key).value_or("");
  std::vector<double> result;
  for (const std::string_view line : split(list, "\n")) {
    for (const std::string_view word : split(line.substr(0, line.find(';')), ", \t{}")) {
      const std::optional<double> value = parse_number(word);
      if (!value || !std::isfinite(*value)) {
        throw InvalidInput(fmt::format("entry {} of \"{}\" is {}; expected a number",
                                       result.size() + 1, key, quote(word)));
      }
      result.push_back(*value);
    }
  }
  return result;
}

}  // namespace unscatter::formats
