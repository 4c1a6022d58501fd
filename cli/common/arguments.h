// From the words of a command line to the flags' targets.
#pragma once

#include <span>

#include "cli/common/command.h"

namespace unscatter::cli {

/// Exit statuses.
inline constexpr int kFailure = 1;
inline constexpr int kBadInput = 2;

struct Program {
  std::string name;
  std::string summary;
  std::span<char*> arguments;  ///< As `main` has them.
};

struct Subcommand {
  std::string name;
  std::string summary;
  std::shared_ptr<Command> command;  ///< Null if it only gathers others.
  std::string parent;                ///< The earlier one that gathers it, if any.
};

/// Runs the one that the arguments name, and returns the exit status unless that throws.
int run_subcommand(const Program& program, std::span<const Subcommand> subcommands);

/// For a program that is one command. It prints nothing: it returns the help or the version if that
/// was asked for, and throws InvalidInput for bad usage.
std::optional<std::string> parse_flags(const Program& program, std::span<const Flag> flags);

}  // namespace unscatter::cli
