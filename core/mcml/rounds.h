// A run is walked in rounds. Each is chosen from the exact tallies of those before it, so the
// choices, like the results, are the same however the work is spread.
#pragma once

#include <span>

#include "core/device/job.h"
#include "core/mcml/batch.h"

namespace unscatter::mcml {

/// Its photons, or if it has a target, the order of those that it needs.
double expected_photons(const Run& run);

/// A pilot round under MCML's Russian roulette, unless the run leaves nothing to choose.
Assignment first_round(const Run& run);

/// What follows `last`, given the run's tallies up to its end. It has no photons once the run is
/// complete.
///
/// After the pilot comes the highest roulette threshold that raises the variance per photon of the
/// diffuse reflectance by at most 10%. No fixed threshold could promise that: under a dark layer,
/// most light comes back with little weight. The threshold is then lowered as far as the
/// transmittance, the fibres and the profiles' far ends need.
Assignment next_round(const Run& run, const RunParameters& parameters, const Assignment& last,
                      std::span<const std::uint64_t> tallies);

/// The first round of all runs of a batch, which take each round together.
std::vector<Assignment> first_round(const Batch& batch);

/// Replaces `round` with the next, and returns false if that has no photons.
bool take_next_round(const Batch& batch, std::span<Assignment> round,
                     std::span<const std::uint64_t> tallies);

/// In photons, before any of `round` are walked.
Progress progress_before(const Batch& batch, std::span<const Assignment> round);

}  // namespace unscatter::mcml
