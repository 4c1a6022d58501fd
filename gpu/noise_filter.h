#pragma once

#include "core/imaging/noise_filter.h"
#include "gpu/timeline.h"

namespace unscatter::gpu {

/// Loads the kernels now, so that the first line does not pay for it.
void load_filter_kernels();

/// Queues the filter's kernels for one line. All pointers are to the device, and the line before
/// must have passed through the filter by the time these run.
void launch_filter(Timeline& timeline, const NoiseFilter& filter, const CalibratedLine& line,
                   const FilteredLine& filtered);

}  // namespace unscatter::gpu
