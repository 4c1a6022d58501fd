// The shares of the gap in the balance that a pilot measures.
#pragma once

#include "core/mcml/plan.h"

namespace unscatter::mcml {

struct PilotShares {
  /// Each is from 0 to 1, so a pilot that misjudges leaves a total no noisier than it is by itself
  /// or as the others' remainder.
  PerTotal shares;
  /// What each total's sums gain if the pilot's own photons take the measured shares in place of
  /// their first ones. Each half of them takes those that the other half measured, which keeps out
  /// any bias.
  std::array<Sums, kTotals> changes;
};

/// From the tallies of the run's first `photons`, which include its pilot.
PilotShares pilot_shares(const Run& run, const RunFacts& facts,
                         std::span<const std::uint64_t> tallies, std::uint64_t photons);

}  // namespace unscatter::mcml
