#include "core/superres/descent.h"
#include "gpu/passes.cuh"

namespace unscatter::gpu {

Kernels superres_kernels() {
  return compile(superres::Passes());
}

}  // namespace unscatter::gpu
