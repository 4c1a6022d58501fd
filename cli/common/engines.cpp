#include "cli/common/engines.h"

#include "cli/common/console.h"
#include "core/base/error.h"
#include "cpu/engine.h"
#include "gpu/engine.h"

namespace unscatter::cli {

ChosenEngine choose_engine(const std::string& device, std::optional<int> cpu_threads) {
  const cpu::EngineOptions options{.threads = cpu_threads.value_or(available_cores())};
  if (device == "cpu") {
    return {.engine = cpu::make_engine(options)};
  }
  try {
    return {.engine = gpu::make_engine()};
  } catch (const std::runtime_error& error) {
    if (device == "cuda") {
      throw DeviceError(std::string("cannot use a GPU: ") + error.what());
    }
    return {.engine = cpu::make_engine(options), .why_no_gpu = error.what()};
  }
}

void say_what_computes(const std::string& name, const ChosenEngine& chosen) {
  say("Computing on " + name +
      (chosen.why_no_gpu.empty() ? "." : " (no GPU: " + chosen.why_no_gpu + ")."));
}

}  // namespace unscatter::cli
