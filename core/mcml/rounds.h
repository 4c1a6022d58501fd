// A run is walked in rounds. Each is chosen from the exact tallies of those before it, so the
// choices, like the results, are the same however the work is spread.
#pragma once

#include <span>

#include "core/mcml/course.h"
#include "core/mcml/run.h"

namespace unscatter::mcml {

inline constexpr Roulette kMcmlRoulette{.threshold = 1e-4F, .boost = 10};

/// A pilot under MCML's roulette, unless the run leaves nothing to choose.
Assignment first_round(const Run& run);

/// What follows `last`, given the run's tallies up to its end. It has no photons once the run is
/// complete.
///
/// After the pilot comes the highest threshold that raises the variance per photon of the diffuse
/// reflectance by at most 10%. No fixed threshold could promise that: under a dark layer, most
/// light comes back with little weight.
Assignment next_round(const Run& run, const Assignment& last,
                      std::span<const std::uint64_t> tallies);

}  // namespace unscatter::mcml
