#include "core/superres/descent.h"
#include "cpu/passes.h"

namespace unscatter::cpu {

Kernels superres_kernels() {
  return compile(superres::Passes());
}

}  // namespace unscatter::cpu
