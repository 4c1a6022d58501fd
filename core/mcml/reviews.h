// How many draws a packet takes between reviews. A review costs about as much as a draw, but lanes
// whose walks have ended are idle until it.
#pragma once

#include "core/mcml/run.h"

namespace unscatter::mcml {

/// `absorbed_share` is WeightWindows', or 0 without them.
int draws_per_review(const Run& run, double absorbed_share);

}  // namespace unscatter::mcml
