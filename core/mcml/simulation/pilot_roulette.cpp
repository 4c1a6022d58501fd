#include "core/mcml/simulation/pilot_roulette.h"

#include <algorithm>
#include <cmath>

namespace unscatter::mcml {
namespace {

constexpr double kAllowedVariance = 0.1;
/// A detector whose window lies below this is left to the windows.
constexpr double kSplitThreshold = 0.01;

Roulette fastest_roulette(const Quantity& reflectance, std::span<const std::uint64_t> tallies,
                          std::uint64_t photons) {
  const double sum = reflectance.sums(tallies).plain;
  // A packet from octave k or below would be doubled until it reached 2^-k, with half the chance
  // each time: its mean is the same, and its mean square doubles.
  const auto squares_with_threshold = [&](int k) {
    double squares = 0;
    for (int octave = 0; octave < kOctaves; ++octave) {
      squares += std::ldexp(in_photons(tallies[kFirstOctave + octave]),
                            std::max(0, octave - k + 1) - (2 * octave));
    }
    return squares;
  };
  const double squares = squares_with_threshold(kOctaves);
  const double spread = squares - sum * sum / static_cast<double>(photons);
  // The estimate is good to about one part in the root of the packets that count. Four times that
  // is kept as a margin, so a pilot that saw hardly any leaves MCML's rule in place.
  const double margin = sum > 0 ? 4 * std::sqrt(squares) / sum : HUGE_VAL;
  const double allowed = kAllowedVariance * (1 - margin) * spread;
  const auto excess = [&](int k) { return squares_with_threshold(k) - squares; };
  for (int k = 1; k < kOctaves && margin < 1; ++k) {
    if (excess(k) <= allowed) {
      // Between two powers the excess grows about as a power of the threshold. That is only a
      // model, so it is given nine tenths of the allowance.
      const bool between = k > 1 && excess(k) > 0;
      const double rise =
          between ? std::log(0.9 * allowed / excess(k)) / std::log(excess(k - 1) / excess(k)) : 0;
      return {.threshold = static_cast<float>(std::exp2(std::max(rise, 0.0) - k)), .boost = 2};
    }
  }
  return kMcmlRoulette;
}

/// The highest threshold that suits the transmittance or a fibre. A packet that the roulette has
/// raised weighs under twice the threshold, which bounds the variance that it adds.
double threshold_for(const Quantity& quantity, const Run& run,
                     std::span<const std::uint64_t> tallies, const Assignment& pilot) {
  const Estimate found = quantity.sums(tallies).estimate(pilot.end);
  // Bins that lie as deep or as far out need the low threshold, even where the windows would do.
  const bool serves_bins = !run.profiles.empty() && !run.aims_at(quantity.kind);
  if (quantity.is_pursued && !serves_bins &&
      (found.packets < kFewPackets || quantity.threshold < kSplitThreshold)) {
    return 1;
  }
  // A few packets tend to miss the heavy ones, and so ask for a lower threshold than is needed.
  constexpr double kTooFewToTell = 4;
  if (found.packets < kTooFewToTell) {
    return quantity.is_out_of_reach(run) ? 1 : 0;
  }
  double allowed = kAllowedVariance * static_cast<double>(pilot.end) / found.packets;
  // Every run has a transmittance. Unless it is the target, an error of 1% is good enough.
  if (quantity.kind == TargetResult::kTransmittance && !run.aims_at(quantity.kind)) {
    allowed = std::max(allowed, 1e-4 * expected_photons(run));
  }
  return allowed * found.value / (2 * quantity.largest_share);
}

/// The highest threshold at which about 100 packets still reach the farthest ring, or the deepest
/// column, that has a millionth of the light. Most grids go on to where no rule would see any.
double threshold_for(const Histogram& bins, bool by_ring, std::span<const std::uint64_t> tallies,
                     const Assignment& pilot, double photons) {
  constexpr double kPackets = 100;
  constexpr double kFaintest = 1e-6;
  std::vector<double> light(by_ring ? bins.rings : bins.columns);
  for (std::uint32_t i = 0; i < bins.words(); ++i) {
    light[by_ring ? i / bins.columns : i % bins.columns] += in_photons(tallies[bins.start + i]);
  }
  std::erase(light, 0);
  return light.size() < 2 ? 1
                          : std::max(light.back() / static_cast<double>(pilot.end), kFaintest) *
                                photons / kPackets;
}

}  // namespace

Roulette roulette_after(const Assignment& pilot, const Batch& batch, std::size_t number,
                        std::span<const std::uint64_t> tallies) {
  const Run& run = batch.runs[number];
  const std::vector<Quantity>& quantities = batch.facts[number].quantities;
  const Roulette fastest = fastest_roulette(quantities[0], tallies, pilot.end);
  double threshold = fastest.threshold;
  for (const Quantity& quantity : quantities) {
    if (quantity.kind == TargetResult::kTransmittance || quantity.kind == TargetResult::kFibres) {
      threshold = std::min(threshold, threshold_for(quantity, run, tallies, pilot));
    }
  }
  const double photons = expected_photons(run);
  const auto lower_for = [&](std::initializer_list<Tallied> kinds, bool by_ring) {
    for (const Tallied kind : kinds) {
      const Histogram& bins = batch.run_parameters[number].bins(kind);
      threshold = std::min(threshold, threshold_for(bins, by_ring, tallies, pilot, photons));
    }
  };
  using enum Tallied;
  lower_for({kReflectance, kTransmittance, kAbsorption, kFluence}, /*by_ring=*/true);
  lower_for({kAbsorption, kFluence, kByLayer, kReflectanceMap, kTransmittanceMap},
            /*by_ring=*/false);
  return threshold <= kMcmlRoulette.threshold
             ? kMcmlRoulette
             : Roulette{.threshold = static_cast<float>(threshold), .boost = fastest.boost};
}

}  // namespace unscatter::mcml
