#include "cli/common/settings.h"

#include <cstdlib>

#include "core/base/check.h"
#include "formats/text/files.h"
#include "formats/text/settings_file.h"

namespace unscatter::cli {

std::string Flag::key() const {
  std::string name = names.substr(names.rfind("--") + 2);
  std::ranges::replace(name, '-', '_');
  return name;
}

std::string Flag::variable() const {
  if (!is_setting) {
    return "";
  }
  std::string name = "UNSCATTER_";
  for (const char letter : key()) {
    name += letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  }
  return name;
}

std::vector<Setting> settings_in_environment(std::span<const Flag> flags) {
  std::vector<Setting> settings;
  for (const Flag& flag : flags) {
    const char* value = flag.is_setting ? std::getenv(flag.variable().c_str()) : nullptr;
    if (value != nullptr && *value != 0) {
      settings.push_back({.flag = &flag, .value = value, .origin = flag.variable()});
    }
  }
  return settings;
}

std::vector<Setting> settings_in_file(const std::string& path, std::span<const Flag> flags) {
  std::map<std::string, const Flag*> by_key;
  std::vector<std::string_view> keys;
  for (const Flag& flag : flags) {
    if (flag.is_setting && flag.names != kSettingsFileFlag) {
      keys.emplace_back(by_key.emplace(flag.key(), &flag).first->first);
    }
  }
  const std::string text = formats::read_text(path, 1 << 20);
  std::vector<Setting> settings;
  for (auto [key, value] : in_context(path, [&] { return formats::parse_settings(text, keys); })) {
    const Flag* flag = by_key.at(key);
    if (flag->placeholder == "FILE" && !value.empty()) {
      value = (formats::Path(path).parent_path() / value).string();
    }
    settings.push_back(
        {.flag = flag, .value = value, .origin = std::string(path).append(": ").append(key)});
  }
  return settings;
}

}  // namespace unscatter::cli
