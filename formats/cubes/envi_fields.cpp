#include "formats/cubes/envi_fields.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/text/axis_unit.h"

namespace unscatter::formats {
namespace {

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

std::string normal_key(std::string_view key) {
  return fmt::format("{}", fmt::join(split(lower_case(key), " \t_-\"()[]"), ""));
}

/// The keys that change what the data means, in their normal form.
constexpr std::array<std::string_view, 14> kWeightyKeys = {"samples",
                                                           "lines",
                                                           "bands",
                                                           "datatype",
                                                           "interleave",
                                                           "byteorder",
                                                           "headeroffset",
                                                           "wavelength",
                                                           "fwhm",
                                                           "bbl",
                                                           "dataignorevalue",
                                                           "reflectancescalefactor",
                                                           "datagainvalues",
                                                           "wavelengthunits"};

/// Takes `{...}` or `[...]` off the front of `text`, and returns what is inside. Nothing if it is
/// not closed.
std::optional<std::string_view> take_braces(std::string_view& text) {
  const char opening = text[0];
  const char closing = opening == '{' ? '}' : ']';
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == opening) - static_cast<int>(text[at] == closing);
    if (depth == 0) {
      const std::string_view inside = text.substr(1, at - 1);
      text.remove_prefix(at + 1);
      return inside;
    }
  }
  return std::nullopt;
}

/// Takes free text whose braces do not balance: up to the first line that ends in one, or that sets
/// a key of the header's own.
std::string_view take_unbalanced(std::string_view& text) {
  const std::string_view all = text;
  for (std::string_view line = take_line(text); !text.empty() && !trim(line).ends_with('}');
       line = take_line(text)) {
    const std::string_view next = text.substr(0, text.find_first_of("=\n"));
    if (std::ranges::count(kWeightyKeys, normal_key(next)) > 0) {
      break;
    }
  }
  return all.substr(1, all.size() - text.size() - 1);
}

/// Takes a value without braces: the rest of its line, and the lines that a comma joins to it.
std::string take_bare(std::string_view& text) {
  const auto take_uncommented = [&] {
    const std::string_view line = take_line(text);
    return trim(line.substr(0, line.find_first_of(";#")));
  };
  std::string value(take_uncommented());
  while (true) {
    std::string_view ahead = text;
    const std::string_view next = trim(take_line(ahead));
    const bool joined = value.ends_with(',') || next.starts_with(',') ||
                        (value.empty() && next.find_first_of("0123456789") == 0);
    if (!joined || next.empty() || next.find('=') != std::string_view::npos) {
      break;
    }
    value.append("\n").append(take_uncommented());
  }
  value = std::string(trim(value));
  if (value.ends_with(',')) {
    value.pop_back();
  }
  const bool quoted =
      value.size() >= 2 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'');
  return quoted ? value.substr(1, value.size() - 2) : value;
}

/// Takes the value off the front of `text`, which starts after the equals sign.
std::string take_value(std::string_view& text, std::string_view key, bool is_free_text) {
  const std::size_t start = text.find_first_not_of(" \t\n");
  if (start == std::string_view::npos ||
      (text[start] != '{' && (text[start] != '[' || is_free_text))) {
    return take_bare(text);
  }
  text.remove_prefix(start);
  const std::optional<std::string_view> inside = take_braces(text);
  if (!inside && !is_free_text) {
    throw InvalidInput(fmt::format(
        "the brace that opens {} is never closed; is the header cut short?", quote(trim(key))));
  }
  return std::string(trim(inside ? *inside : take_unbalanced(text)));
}

/// Refuses a line such as "header offset: 8", which would otherwise be passed over.
void check_is_stray(std::string_view line) {
  const std::size_t value = line.find_first_of("0123456789{");
  const std::string key = normal_key(line.substr(0, std::min(value, line.find(':'))));
  if (value != std::string_view::npos && std::ranges::count(kWeightyKeys, key) > 0) {
    throw InvalidInput(
        fmt::format("the line {} has no equals sign; expected KEY = VALUE", quote(trim(line))));
  }
}

/// A semicolon starts a comment, unless nothing but numbers follows it.
std::string_view without_comment(std::string_view line) {
  const std::size_t mark = line.find_first_of(";#");
  const bool separates =
      mark != std::string_view::npos && line[mark] == ';' &&
      line.find(',') == std::string_view::npos && !trim(line.substr(0, mark)).empty() &&
      line.find_first_not_of("0123456789.eE+-; \t", mark) == std::string_view::npos;
  return separates ? line : line.substr(0, mark);
}

std::optional<Measure> entry_in(std::string_view word) {
  if (word == "true" || word == "false") {
    return Measure{.value = word == "true" ? 1.0 : 0.0};
  }
  return parse_measure(word);
}

/// Of a list such as "400,5; 402,5" or "400,5, 402,5". Nothing unless every entry has its comma.
std::vector<double> with_decimal_commas(std::string_view list) {
  std::vector<double> values;
  for (const std::string_view word : split(list, " \t\n;")) {
    const std::vector<std::string_view> parts = split(word, ",");
    const std::optional<double> value =
        parts.size() == 2 ? parse_number(fmt::format("{}.{}", parts[0], parts[1])) : std::nullopt;
    if (value) {
      values.push_back(*value);
    } else if (!parts.empty()) {
      return {};
    }
  }
  return values;
}

}  // namespace

std::optional<Measure> parse_measure(std::string_view word) {
  const std::size_t letters = word.find_last_of("0123456789.") + 1;
  const std::optional<double> value = parse_number(word.substr(0, letters));
  if (!value) {
    return std::nullopt;
  }
  return Measure{.value = *value, .unit = std::string(word.substr(letters))};
}

EnviFields::EnviFields(std::string_view text) {
  bool signed_as_envi = false;
  while (!text.empty()) {
    std::string_view after_line = text;
    const std::string_view line = take_line(after_line);
    const std::size_t equals = line.find('=');
    const bool comment = trim(line).starts_with(';') || trim(line).starts_with('#');
    if (comment || equals == std::string_view::npos) {
      signed_as_envi = signed_as_envi || lower_case(trim(line)).starts_with("envi");
      if (!comment && signed_as_envi) {
        check_is_stray(line);
      }
      text = after_line;
      continue;
    }
    const std::string key = normal_key(line.substr(0, equals));
    text.remove_prefix(equals + 1);
    const bool is_free_text = key == "description" && !values_.contains(key);
    values_.emplace(key, take_value(text, line.substr(0, equals), is_free_text));
  }
  if (!signed_as_envi && !values_.contains("samples")) {
    throw InvalidInput(
        "this is not an ENVI header; expected a first line \"ENVI\", then lines such as "
        "\"samples = 1600\"");
  }
}

std::optional<std::string> EnviFields::text(const std::string& key) const {
  const auto [first, end] = values_.equal_range(normal_key(key));
  for (auto other = first; other != end; ++other) {
    if (lower_case(other->second) != lower_case(first->second) && key != "description") {
      throw InvalidInput(fmt::format("\"{}\" is given twice, as {} and as {}; expected one value",
                                     key, quote(first->second), quote(other->second)));
    }
  }
  return first_text(key);
}

std::optional<std::string> EnviFields::first_text(const std::string& key) const {
  const auto [first, end] = values_.equal_range(normal_key(key));
  if (first == end || first->second.empty() || lower_case(first->second) == "none") {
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

NumberList EnviFields::numbers(const std::string& key) const {
  const std::string list = lower_case(text(key).value_or(""));
  NumberList result;
  for (const std::string_view line : split(list, "\n")) {
    for (const std::string_view word : split(without_comment(line), ",; \t{}()\"'")) {
      const std::optional<Measure> measure = entry_in(word);
      const std::string unit = measure ? measure->unit : std::string(word);
      if (!unit.empty() && (!unit_named(unit) || (!result.unit.empty() && unit != result.unit))) {
        throw InvalidInput(fmt::format("entry {} of \"{}\" is {}; expected a number",
                                       result.values.size() + 1, key, quote(word)));
      }
      if (measure) {
        result.values.push_back(measure->value);
      }
      if (!unit.empty()) {
        result.unit = unit;
      }
    }
  }
  return result;
}

NumberList EnviFields::per_band(const std::string& key, int bands,
                                std::vector<std::string>& notes) const {
  if (std::vector<double> values = with_decimal_commas(text(key).value_or(""));
      std::ssize(values) == bands && bands > 1) {
    notes.push_back(fmt::format("\"{}\" is read with decimal commas", key));
    return {.values = std::move(values)};
  }
  NumberList list = numbers(key);
  if (!list.values.empty() && std::ssize(list.values) != bands) {
    throw InvalidInput(fmt::format("\"{}\" has {} values; expected {}: one for each band", key,
                                   list.values.size(), bands));
  }
  return list;
}

}  // namespace unscatter::formats
