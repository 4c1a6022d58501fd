#include "cpu/simd.h"

#include <hwy/targets.h>

namespace unscatter::cpu {

// Defined by the copies of line_kernels.cpp.
namespace baseline {
LineKernels line_kernels();
}
namespace avx2 {
LineKernels line_kernels();
}
namespace avx512 {
LineKernels line_kernels();
}

std::vector<InstructionSet> instruction_sets() {
  std::vector<InstructionSet> sets;
#if HWY_ARCH_X86_64
  if ((hwy::SupportedTargets() & HWY_AVX3) != 0) {
    sets.push_back({.name = "AVX512", .lines = avx512::line_kernels()});
  }
  if ((hwy::SupportedTargets() & HWY_AVX2) != 0) {
    sets.push_back({.name = "AVX2", .lines = avx2::line_kernels()});
  }
#endif
  sets.push_back({.name = "baseline", .lines = baseline::line_kernels()});
  return sets;
}

}  // namespace unscatter::cpu
