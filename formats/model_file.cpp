#include "formats/model_file.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "core/error.h"
#include "core/text.h"

namespace unscatter::formats {
namespace {

[[noreturn]] void refuse(const toml::node& node, const std::string& message) {
  throw InvalidInput(fmt::format("line {}: {}", node.source().begin.line, message));
}

void check_keys(const toml::table& table, std::span<const std::string_view> known) {
  for (const auto& [key, node] : table) {
    if (std::ranges::count(known, key.str()) == 0) {
      refuse(node, fmt::format("unknown key {}; {}", quote(key), suggest(key, known)));
    }
  }
}

double number(const toml::node& node, std::string_view name) {
  const std::optional<double> value = node.is_number() ? node.value<double>() : std::nullopt;
  if (!value) {
    refuse(node,
           fmt::format("{} is not a number; expected one without quotes or units, such as 0.5",
                       quote(name)));
  }
  return *value;
}

/// A list of numbers, or a single one.
std::vector<double> numbers(const toml::node& node, std::string_view name) {
  if (!node.is_array()) {
    return {number(node, name)};
  }
  std::vector<double> result;
  for (const toml::node& element : *node.as_array()) {
    result.push_back(number(element, name));
  }
  return result;
}

std::variant<double, skin::Fitted> parameter(const toml::node& node, std::string_view name) {
  const toml::table* table = node.as_table();
  if (table == nullptr) {
    return number(node, name);
  }
  check_keys(*table, std::to_array<std::string_view>({"start", "min", "max"}));
  const auto entry = [&](std::string_view key) {
    const toml::node* value = table->get(key);
    return value != nullptr ? std::optional(number(*value, key)) : std::nullopt;
  };
  return skin::Fitted{.start = entry("start"), .min = entry("min"), .max = entry("max")};
}

skin::Preset preset(const toml::node& node) {
  const std::string name = node.value_or(std::string());
  if (const std::optional<skin::Preset> known = skin::preset_named(lower_case(name))) {
    return *known;
  }
  refuse(node, fmt::format(R"(skin is {}; expected "standard" or "classic")", quote(name)));
}

toml::table parse_toml(std::string_view text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InvalidInput(
        fmt::format("line {}: not TOML: {}", error.source().begin.line, error.description()));
  }
}

}  // namespace

skin::ModelSettings parse_model(std::string_view toml) {
  const toml::table file = parse_toml(toml);
  check_keys(file,
             std::to_array<std::string_view>({"skin", "window_nm", "noise_sd", "parameters"}));

  skin::ModelSettings settings;
  if (const toml::node* node = file.get("skin")) {
    settings.preset = preset(*node);
  }
  if (const toml::node* node = file.get("window_nm")) {
    const std::vector<double> ends = numbers(*node, "window_nm");
    if (ends.size() != 2) {
      refuse(*node,
             fmt::format("window_nm has {} values; expected two, such as [450, 800]", ends.size()));
    }
    settings.window_min_nm = ends[0];
    settings.window_max_nm = ends[1];
  }
  if (const toml::node* node = file.get("noise_sd")) {
    settings.noise_sd = numbers(*node, "noise_sd");
  }
  if (const toml::node* node = file.get("parameters")) {
    if (!node->is_table()) {
      refuse(*node, "parameters is a value; expected the heading [parameters]");
    }
    for (const auto& [name, value] : *node->as_table()) {
      settings.parameters[std::string(name)] = parameter(value, name);
    }
  }
  const skin::Model checked(settings);
  return settings;
}

skin::ModelSettings read_model(const Path& path) {
  const std::string text = read_text(path, 1 << 20);
  return in_context(path.string(), [&] { return parse_model(text); });
}

}  // namespace unscatter::formats
