#pragma once

#include <memory>

#include "core/engine.h"

namespace unscatter::gpu {

/// An engine on the first GPU that CUDA_VISIBLE_DEVICES leaves, with its kernels loaded. Throws
/// DeviceError, saying why, if there is no GPU that this build can use.
std::unique_ptr<Engine> make_engine();

}  // namespace unscatter::gpu
