#pragma once

#include <memory>

#include "core/engine.h"

namespace unscatter::gpu {

struct EngineOptions {
  bool memory_pools = true;  ///< Where the GPU has them, as some virtual ones do not.
};

/// An engine on the first GPU that CUDA_VISIBLE_DEVICES leaves, with its kernels loaded. Throws
/// DeviceError, saying why, if there is no GPU that this build can use.
std::unique_ptr<Engine> make_engine(const EngineOptions& options = {});

}  // namespace unscatter::gpu
