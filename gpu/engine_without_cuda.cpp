#include "core/base/error.h"
#include "gpu/engine.h"

namespace unscatter::gpu {

std::unique_ptr<Engine> make_engine(const EngineOptions& /*options*/) {
  throw DeviceError("this build has no CUDA; install the CUDA Toolkit and build again");
}

}  // namespace unscatter::gpu
