// Which control variates and weight windows a run gets.
#pragma once

#include "core/mcml/plan.h"

namespace unscatter::mcml {

/// Adds them to a plan for the plain walk.
void reduce_variance(const Run& run, std::span<const LayerPhase> phases, SharedWindows& shared,
                     Plan& plan);

/// Of the tables that this adds.
std::uint64_t most_reduction_bytes(const Run& run);

}  // namespace unscatter::mcml
