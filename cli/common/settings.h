#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/common/command.h"

namespace unscatter::cli {

/// A value for a flag, from elsewhere than the command line.
struct Setting {
  const Flag* flag;
  std::string value;
  std::string origin;  ///< For messages.
};

/// The settings among `flags` whose variables are set and not empty.
std::vector<Setting> settings_in_environment(std::span<const Flag> flags);

/// Those in a TOML file. The files that it names are looked for from its folder. Throws
/// InvalidInput.
std::vector<Setting> settings_in_file(const std::string& path, std::span<const Flag> flags);

}  // namespace unscatter::cli
