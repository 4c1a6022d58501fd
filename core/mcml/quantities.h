// The results of a run that have a standard error, and how far that error can be trusted.
#pragma once

#include <span>

#include "core/mcml/run.h"
#include "core/mcml/run_parameters.h"

namespace unscatter::mcml {

/// With fewer packets than this, a result gets a note.
inline constexpr double kFewPackets = 30;

/// One such result, with bounds that follow from the layers alone.
struct Quantity {
  TargetResult kind;
  std::size_t word;           ///< Among the run's tallies.
  double largest_share = 1;   ///< Of a packet's weight that it can score.
  double largest_weight = 1;  ///< That a packet can arrive with, unless the roulette raised it.
  double largest_value = 1;
  double threshold = 1;     ///< Of the weight window where it is scored.
  double precision = 0;     ///< Of its control variates.
  bool is_pursued = false;  ///< The windows split packets on their way to it.

  /// True if the layers are so thick that no packet of a plain walk would arrive. A target is given
  /// up only where the tallies could not hold it.
  [[nodiscard]] bool is_out_of_reach(const Run& run) const;

  /// Of the weights that its details are tallied with: far above a split packet's, so that no sum
  /// overflows, and yet a small multiple of it.
  [[nodiscard]] double unit() const {
    return std::clamp(std::min(largest_value, 1024 * threshold * largest_share), 1e-18, 1.0);
  }

  [[nodiscard]] Sums sums(std::span<const std::uint64_t> tallies) const;

  /// Where few packets scored, their spread says little of the rare heavy ones that carry much of
  /// the light. So the error then allows for this: one more packet, heavier than those seen.
  [[nodiscard]] double unseen(const Estimate& found, const Assignment& last) const;
};

/// The diffuse reflectance, the transmittance, each fibre, and last the absorbed fraction.
std::vector<Quantity> quantities_of(const Run& run);

}  // namespace unscatter::mcml
