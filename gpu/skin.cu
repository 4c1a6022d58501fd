#include "core/skin/line_passes.h"
#include "gpu/passes.cuh"

namespace unscatter::gpu {

Kernels skin_kernels() {
  return compile(skin::Passes());
}

}  // namespace unscatter::gpu
