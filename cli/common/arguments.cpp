#include "cli/common/arguments.h"

#include <charconv>
#include <iostream>
#include <type_traits>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/common/settings.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/version.h"

namespace unscatter::cli {
namespace {

/// The parser alone would wrap a negative number round, and read a leading zero as octal.
std::string plain_decimal(const std::string& text) {
  std::uint64_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) {
    throw CLI::ValidationError(quote(text) + "; expected digits, for a number from 0 to 2^64 - 1");
  }
  return std::to_string(value);
}

void add_flag(CLI::App& app, const Flag& flag) {
  const std::string help = flag.is_setting ? flag.help + " [" + flag.variable() + "]" : flag.help;
  std::visit(
      [&]<class Value>(Value* target) {
        if constexpr (std::is_same_v<Value, bool>) {
          app.add_flag(flag.names, *target, help);
        } else {
          CLI::Option* option = app.add_option(flag.names, *target, help);
          option->required(flag.required)->type_name(flag.placeholder);
          if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
            option->capture_default_str();
          }
          // Only a positional list takes several words.
          option->allow_extra_args(std::is_same_v<Value, std::vector<std::string>> &&
                                   !flag.names.starts_with('-'));
          if constexpr (std::is_same_v<Value, std::uint64_t> ||
                        std::is_same_v<Value, std::optional<std::uint64_t>>) {
            option->transform(plain_decimal);
          }
          if (!flag.choices.empty()) {
            option->check(CLI::IsMember(flag.choices));
          }
        }
      },
      flag.target);
}

/// Gives these settings to the flags that have no value yet.
void fill_in(CLI::App& command, const std::vector<Setting>& settings) {
  for (const Setting& setting : settings) {
    CLI::Option& option = *command.get_option(setting.flag->names);
    try {
      if (option.empty()) {
        option.add_result(setting.value)->run_callback();
      }
    } catch (const CLI::ParseError&) {
      const Flag& flag = *setting.flag;
      throw InvalidInput(fmt::format("{} is {}; expected {}", setting.origin, quote(setting.value),
                                     flag.choices.empty()
                                         ? fmt::format("what {} takes, as --help shows", flag.names)
                                         : fmt::format("{}", fmt::join(flag.choices, " or "))));
    }
  }
}

void add_command(CLI::App& app, const Subcommand& named) {
  const std::shared_ptr<Command> command = named.command;
  CLI::App* parent = named.parent.empty() ? &app : app.get_subcommand(named.parent);
  CLI::App* subcommand = parent->add_subcommand(named.name, named.summary);
  if (!command) {
    subcommand->require_subcommand(1);
    return;
  }
  const std::vector<Flag> flags = command->flags();
  for (const Flag& flag : flags) {
    add_flag(*subcommand, flag);
  }
  subcommand->callback([=] {
    fill_in(*subcommand, settings_in_environment(flags));
    const CLI::Option* file = subcommand->get_option_no_throw(kSettingsFileFlag);
    if (file != nullptr && !file->empty()) {
      fill_in(*subcommand, settings_in_file(file->as<std::string>(), flags));
    }
    command->run();
  });
}

void parse_arguments(CLI::App& app, const Program& program) {
  app.parse(static_cast<int>(program.arguments.size()), program.arguments.data());
}

}  // namespace

int run_subcommand(const Program& program, std::span<const Subcommand> subcommands) {
  CLI::App app(program.summary, program.name);
  app.set_version_flag("--version", program.name + " " + version());
  app.require_subcommand(0, 1);
  for (const Subcommand& subcommand : subcommands) {
    add_command(app, subcommand);
  }
  try {
    parse_arguments(app, program);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kBadInput;
  }
  return 0;
}

std::optional<std::string> parse_flags(const Program& program, std::span<const Flag> flags) {
  CLI::App app(program.summary, program.name);
  app.set_version_flag("--version", program.name + " " + version());
  for (const Flag& flag : flags) {
    add_flag(app, flag);
  }
  try {
    parse_arguments(app, program);
    return std::nullopt;
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::CallForVersion&) {
    return app.version() + "\n";
  } catch (const CLI::ParseError& error) {
    throw InvalidInput(fmt::format("{}; see --help", error.what()));
  }
}

}  // namespace unscatter::cli
