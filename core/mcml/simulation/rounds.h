// A run is walked in rounds. Each is chosen from the exact tallies of those before it, so the
// choices, like the results, are the same however the work is spread.
#pragma once

#include <span>

#include "core/device/job.h"
#include "core/mcml/batch.h"

namespace unscatter::mcml {

/// The first round of all runs of a batch, which take each round together.
std::vector<Assignment> first_round(const Batch& batch);

/// Replaces `round` with the next, and returns false if that has no photons.
bool take_next_round(const Batch& batch, std::span<Assignment> round,
                     std::span<const std::uint64_t> tallies);

/// In photons, before any of `round` are walked.
Progress progress_before(const Batch& batch, std::span<const Assignment> round);

}  // namespace unscatter::mcml
