// The light that enters is reflected, transmitted or absorbed. A photon's three scores miss that
// balance by a gap whose mean is 0, so each total can take any fixed share of the gap without bias.
// With a share of 1 it is what the other two leave. The best shares cancel as much of each total's
// noise as the gap can, and add up to 1, so the totals then balance exactly.
#pragma once

#include <array>
#include <cmath>

#include "core/mcml/detectors/tally.h"

namespace unscatter::mcml {

inline constexpr int kTotals = 3;

/// Of the diffuse reflectance, the transmittance and the absorbed fraction.
using PerTotal = std::array<float, kTotals>;

/// What a pilot tallies to find the best shares, as signed Scores.
struct GapMoments {
  static constexpr int kWords = 3 * Scores::kSignedWords;

  double mean;
  double variance;
  // The means of its products with two of the totals. The third's share follows from theirs.
  double times_transmitted;
  double times_absorbed;

  template <class Tally>
  static UNSCATTER_INLINE void add(const Tally& tally, std::uint32_t word, float gap,
                                   const PerTotal& scores, float dither) {
    Scores::add(tally, word, gap, dither);
    Scores::add(tally, word + Scores::kSignedWords, gap * scores[1], dither);
    Scores::add(tally, word + (2 * Scores::kSignedWords), gap * scores[2], dither);
  }

  static GapMoments read(std::span<const std::uint64_t> words, std::uint64_t photons) {
    const auto nth = [&](std::size_t n) {
      return Scores::estimate(words.subspan(n * Scores::kSignedWords, Scores::kSignedWords),
                              photons);
    };
    return {.mean = nth(0).value,
            .variance = static_cast<double>(photons) * std::pow(nth(0).standard_error, 2),
            .times_transmitted = nth(1).value,
            .times_absorbed = nth(2).value};
  }
};

}  // namespace unscatter::mcml
