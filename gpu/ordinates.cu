#include "core/ordinates/passes.h"
#include "gpu/passes.cuh"

namespace unscatter::gpu {

Kernels ordinates_kernels() {
  return compile(ordinates::Passes());
}

}  // namespace unscatter::gpu
