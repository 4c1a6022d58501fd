#include "formats/text/settings_file.h"

#include "formats/text/toml.h"

namespace unscatter::formats {

std::map<std::string, std::string> parse_settings(std::string_view toml,
                                                  std::span<const std::string_view> known) {
  const toml::table file = parse_toml(toml);
  check_keys(file, known);
  std::map<std::string, std::string> settings;
  for (const auto& [key, node] : file) {
    std::string& text = settings[std::string(key)];
    if (node.is_string()) {
      text = node.ref<std::string>();
    } else if (node.is_boolean()) {
      text = node.ref<bool>() ? "true" : "false";
    } else if (node.is_number()) {
      text = fmt::format("{}", node.value_or(0.0));
    } else {
      refuse(node, fmt::format("{} is no text, number, true or false", quote(key)));
    }
  }
  return settings;
}

}  // namespace unscatter::formats
