#include <charconv>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <type_traits>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <grpc/support/log.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "cli/command.h"
#include "cli/settings.h"
#include "core/error.h"
#include "core/text.h"
#include "core/version.h"
#include "unscatter/error.h"

namespace unscatter::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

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
          option->allow_extra_args(false);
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

void add_command(CLI::App& app, const std::string& name, const std::string& summary,
                 const std::shared_ptr<Command>& command) {
  CLI::App* subcommand = app.add_subcommand(name, summary);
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

void prepare_process() {
#ifdef __GLIBC__
  // Each line passes through buffers of half a megabyte. Left alone, glibc hands them back to the
  // kernel, and the next line pays for the page faults.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // Each arena keeps such buffers of its own, and over a long scan gRPC's threads visit them all.
  mallopt(M_ARENA_MAX, 4);
#endif
  // Our own messages name what gRPC would log as an error, in fewer words.
  if (std::getenv("GRPC_VERBOSITY") == nullptr) {
    gpr_set_log_function([](gpr_log_func_args* /*ignored*/) {});
  }
}

int run(int argc, char** argv) {
  CLI::App app("Turns scattered light back into what scattered it.", "unscatter");
  app.set_version_flag("--version", "unscatter " + version());
  app.require_subcommand(0, 1);
  add_command(app, "invert", "Turn a hyperspectral scan into skin maps", invert_command());
  add_command(app, "fit", "Fit the spectra in a text file", fit_command());
  add_command(app, "spectrum", "Compute a skin's spectrum, as CSV", spectrum_command());
  add_command(app, "mcml", "Run an MCML input file", mcml_command());
  add_command(app, "phantom", "Make a synthetic scan, with its references and its truth",
              phantom_command());
  add_command(app, "info", "Show what is understood of an input file", info_command());
  add_command(app, "status", "Ask a server how it is", status_command());
#ifndef UNSCATTER_CLIENT_ONLY
  add_command(app, "serve", "Run the server", serve_command());
  add_command(app, "bench", "Measure speed and memory", bench_command());
#endif
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kBadInput;
  }
  return 0;
}

int fail(const std::exception& error, int status, const std::string& call_id = "") {
  std::cerr << "unscatter: " << error.what() << (call_id.empty() ? "" : " (call " + call_id + ")")
            << '\n';
  return status;
}

}  // namespace
}  // namespace unscatter::cli

int main(int argc, char** argv) {
  using namespace unscatter;
  try {
    cli::prepare_process();
    return cli::run(argc, argv);
  } catch (const InvalidInput& error) {
    return cli::fail(error, cli::kBadInput);
  } catch (const client::Error& error) {
    return error.kind() == client::Error::Kind::kBadInput
               ? cli::fail(error, cli::kBadInput)
               : cli::fail(error, cli::kFailure, error.call_id());
  } catch (const std::exception& error) {
    return cli::fail(error, cli::kFailure);
  }
}
