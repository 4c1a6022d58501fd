// The results of a run that have a standard error, and how far that error can be trusted.
#pragma once

#include <span>

#include "core/mcml/run.h"
#include "core/mcml/run_parameters.h"

namespace unscatter::mcml {

/// With fewer packets than this, a result gets a note.
inline constexpr double kFewPackets = 30;

inline double in_photons(std::uint64_t units) {
  return static_cast<double>(units) / kUnitsPerPhoton;
}

/// From the first kEstimateWords of `words`, with the sample's own standard error.
Estimate estimate(std::span<const std::uint64_t> words, std::uint64_t photons);

/// One such result, with bounds that follow from the layers alone.
struct Quantity {
  TargetResult kind;
  std::size_t word;           ///< Among the run's tallies.
  double largest_share = 1;   ///< Of a packet's weight that it can score.
  double largest_weight = 1;  ///< That a packet can arrive with, unless the roulette raised it.
  double largest_value = 1;

  /// Where few packets scored, their spread says little of the rare heavy ones that carry much of
  /// the light. So the error then allows for one more packet, heavier than those seen.
  [[nodiscard]] Estimate of(std::span<const std::uint64_t> tallies, const Assignment& last) const;
};

/// The diffuse reflectance, the absorbed fraction, the transmittance, and then each fibre.
std::vector<Quantity> quantities_of(const Run& run);

/// The largest error among the run's target results, in the target's terms.
double error_for_target(const Run& run, std::span<const std::uint64_t> tallies,
                        const Assignment& last);

}  // namespace unscatter::mcml
