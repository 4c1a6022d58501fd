#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace unscatter::cli {

/// One argument of a command. Only arguments.cpp knows the parser, which is slow to compile.
struct Flag {
  using Target =
      std::variant<bool*, int*, std::optional<int>*, std::uint64_t*, std::optional<std::uint64_t>*,
                   double*, std::optional<double>*, std::string*, std::vector<std::string>*>;

  /// "--name", "-n,--name", or a bare NAME for a positional argument.
  std::string names;
  /// Receives the value. What it holds beforehand is the default. A bool is a switch, and a
  /// vector takes a flag that may be repeated.
  Target target;
  std::string help;
  std::string placeholder;
  bool required = false;
  std::vector<std::string> choices;
  /// Unless it is given, it comes from its variable, or else from the command's settings file.
  bool is_setting = false;

  /// For --max-jobs: max_jobs, and UNSCATTER_MAX_JOBS if it is a setting.
  [[nodiscard]] std::string key() const;
  [[nodiscard]] std::string variable() const;
};

inline constexpr const char* kSettingsFileFlag = "--config";

class Command {
 public:
  virtual ~Command() = default;

  virtual std::vector<Flag> flags() = 0;

  /// Throws InvalidInput for bad input, and anything else for other failures.
  virtual void run() = 0;
};

std::unique_ptr<Command> bench_command();
std::unique_ptr<Command> fit_command();
std::unique_ptr<Command> info_command();
std::unique_ptr<Command> invert_command();
std::unique_ptr<Command> mcml_command();
std::unique_ptr<Command> ordinates_command();
std::unique_ptr<Command> phantom_command();
std::unique_ptr<Command> regions_command();
std::unique_ptr<Command> serve_command();
std::unique_ptr<Command> spectrum_command();
std::unique_ptr<Command> status_command();
std::unique_ptr<Command> superres_command();
std::unique_ptr<Command> view_command();

inline Flag setting_flag(const char* name, Flag::Target target, const char* placeholder,
                         const char* help) {
  return {.names = name,
          .target = target,
          .help = help,
          .placeholder = placeholder,
          .is_setting = true};
}

inline Flag json_flag(bool& target) {
  return {.names = "--json", .target = &target, .help = "Print one JSON value instead of text"};
}

inline Flag output_flag(std::string& target) {
  return {.names = "-o,--output",
          .target = &target,
          .help = "The folder to write to",
          .placeholder = "DIR",
          .required = true};
}

/// The enum whose names, in its order, are these. `name` is one of them.
template <class Enum, class Names>
Enum named(const Names& names, const std::string& name) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

inline Flag device_flag(std::string& target) {
  return {.names = "--device",
          .target = &target,
          .help = "What to compute on; auto takes a GPU if there is one",
          .choices = {"auto", "cuda", "cpu"}};
}

}  // namespace unscatter::cli
