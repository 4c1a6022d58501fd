#include "cpu/simd.h"

#include <hwy/targets.h>

namespace unscatter::cpu {

std::vector<InstructionSet> instruction_sets() {
  std::vector<InstructionSet> sets;
#if HWY_ARCH_X86_64
  if ((hwy::SupportedTargets() & HWY_AVX3) != 0) {
    sets.push_back({.name = "AVX512", .skin = avx512::kSkinKernels, .walk = avx512::walk_kernel()});
  }
  if ((hwy::SupportedTargets() & HWY_AVX2) != 0) {
    sets.push_back({.name = "AVX2", .skin = avx2::kSkinKernels, .walk = avx2::walk_kernel()});
  }
#endif
  sets.push_back(
      {.name = "baseline", .skin = baseline::kSkinKernels, .walk = baseline::walk_kernel()});
  return sets;
}

}  // namespace unscatter::cpu
