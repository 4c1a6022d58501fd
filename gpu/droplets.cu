#include "core/droplets/passes.h"
#include "gpu/passes.cuh"

namespace unscatter::gpu {

Kernels droplets_kernels() {
  return compile(droplets::Passes());
}

}  // namespace unscatter::gpu
