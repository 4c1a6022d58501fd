#include "core/skin/line_passes.h"
#include "cpu/lane_passes.h"

namespace unscatter::cpu::UNSCATTER_SIMD {

// A constant, since no code of this file may run before its instruction set is known to be there.
constexpr std::array kCompiled = compile(skin::Passes());
constinit const Kernels kSkinKernels = kCompiled;

}  // namespace unscatter::cpu::UNSCATTER_SIMD
