#include "cli/engines.h"

#include "core/error.h"
#include "cpu/engine.h"
#include "gpu/engine.h"

namespace unscatter::cli {

ChosenEngine choose_engine(const std::string& device) {
  if (device == "cpu") {
    return {.engine = cpu::make_engine()};
  }
  try {
    return {.engine = gpu::make_engine()};
  } catch (const DeviceError& error) {
    if (device == "cuda") {
      throw DeviceError(std::string("cannot use a GPU: ") + error.what());
    }
    return {.engine = cpu::make_engine(), .why_no_gpu = error.what()};
  }
}

}  // namespace unscatter::cli
