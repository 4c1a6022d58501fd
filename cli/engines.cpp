#include "cli/engines.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "cli/console.h"
#include "core/error.h"
#include "cpu/engine.h"
#include "gpu/engine.h"

namespace unscatter::cli {

std::shared_ptr<Engine> choose_engine(const std::string& device) {
  std::shared_ptr<Engine> engine;
  std::string reason;
  if (device != "cpu") {
    try {
      engine = gpu::make_engine();
    } catch (const DeviceError& error) {
      if (device == "cuda") {
        throw DeviceError(fmt::format("cannot use a GPU: {}", error.what()));
      }
      reason = fmt::format(" (no GPU: {})", error.what());
    }
  }
  if (!engine) {
    engine = cpu::make_engine();
  }
  if (device == "auto") {
    say(fmt::format("Computing on {}{}.", engine->device().name, reason));
  }
  return engine;
}

void set_server_log(bool enabled) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("server"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %l %v");
  spdlog::set_level(enabled ? spdlog::level::info : spdlog::level::off);
}

}  // namespace unscatter::cli
