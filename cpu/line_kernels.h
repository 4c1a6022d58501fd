#pragma once

#include "core/device/timing.h"
#include "core/skin/line_work.h"

namespace unscatter::cpu {

/// The pixels of one task: a whole number of registers in any instruction set, and of cache lines.
inline constexpr int kTaskPixels = 32;

using LineWork = skin::LineWork<1>;

/// Runs one of a LinePlan's kernels on the pixels from `first` to before `end`. Each SIMD lane
/// takes one pixel.
using LineKernel = void (*)(Step step, const LineWork& work, int first, int end);

}  // namespace unscatter::cpu
