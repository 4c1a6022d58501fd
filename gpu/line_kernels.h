#pragma once

#include "core/skin/line_work.h"
#include "gpu/timeline.h"

namespace unscatter::gpu {

/// All its pointers are to the device. The polynomials are interleaved so that a warp reads the
/// same coefficients of 32 bands together.
using LineWork = skin::LineWork<kWarp>;

/// Loads the kernels now, so that the first line does not pay for it.
void load_line_kernels();

/// Queues one of a LinePlan's kernels.
void launch_kernel(Timeline& timeline, Step step, const LineWork& work);

}  // namespace unscatter::gpu
