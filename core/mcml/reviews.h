// How many draws a packet takes between reviews. A review costs about as much as a draw, but lanes
// whose walks have ended are idle until it.
#pragma once

#include "core/mcml/run.h"
#include "core/mcml/variance/weight_windows.h"

namespace unscatter::mcml {

int draws_per_review(const Run& run, const WeightWindows& windows);

/// Under MCML's roulette.
int draws_per_plain_review(const Slab& slab);

}  // namespace unscatter::mcml
