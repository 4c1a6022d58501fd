#include "cpu/simd.h"

#include <hwy/targets.h>

#include "cpu/kernels.h"

namespace unscatter::cpu {

std::vector<InstructionSet> instruction_sets() {
  std::vector<InstructionSet> sets;
#if HWY_ARCH_X86_64
  if ((hwy::SupportedTargets() & HWY_AVX3) != 0) {
    sets.push_back(
        {.name = "AVX512", .lines = avx512::line_kernel(), .walk = avx512::walk_kernel()});
  }
  if ((hwy::SupportedTargets() & HWY_AVX2) != 0) {
    sets.push_back({.name = "AVX2", .lines = avx2::line_kernel(), .walk = avx2::walk_kernel()});
  }
#endif
  sets.push_back(
      {.name = "baseline", .lines = baseline::line_kernel(), .walk = baseline::walk_kernel()});
  return sets;
}

}  // namespace unscatter::cpu
