// From a run's tallies to the results that have a standard error.
#pragma once

#include "core/mcml/plan.h"

namespace unscatter::mcml {

/// One for each of RunFacts::quantities, from the run's tallies up to the end of `last`.
std::vector<Estimate> estimates_of(const Run& run, const RunFacts& facts,
                                   std::span<const std::uint64_t> tallies, const Assignment& last);

/// The largest error among the run's target results, in the target's terms.
double error_for_target(const Run& run, const RunFacts& facts, std::span<const Estimate> estimates);

}  // namespace unscatter::mcml
