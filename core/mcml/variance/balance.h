// The light that enters is reflected, transmitted or absorbed. A photon's three scores miss that
// balance by a gap whose mean is 0, so each total can take any fixed share of the gap without bias.
// With a share of 1 it is what the other two leave. The best shares cancel as much of each total's
// noise as the gap can, and add up to 1, so the totals then balance exactly.
#pragma once

#include <array>

#include "core/mcml/detectors/tally.h"

namespace unscatter::mcml {

inline constexpr int kTotals = 3;

/// Of the diffuse reflectance, the transmittance and the absorbed fraction.
using PerTotal = std::array<float, kTotals>;

/// What a pilot tallies to find the best shares, for its even photons and for its odd ones.
struct GapMoments {
  static constexpr int kHalves = 2;
  static constexpr int kWordsOfAHalf = (1 + kTotals) * Scores::kSignedWords;
  static constexpr int kWords = kHalves * kWordsOfAHalf;

  Sums gap;
  std::array<double, kTotals> products;  ///< The sums of the gap times each total's score.

  template <class Tally>
  static UNSCATTER_INLINE void add(const Tally& tally, std::uint32_t word, std::uint64_t photon,
                                   float gap, const PerTotal& scores, float dither) {
    word += static_cast<std::uint32_t>(photon % kHalves) * kWordsOfAHalf;
    Scores::add(tally, word, gap, dither);
    UNSCATTER_UNROLL
    for (int i = 0; i < kTotals; ++i) {
      Scores::add(tally, word + ((1 + i) * Scores::kSignedWords), gap * scores[i], dither);
    }
  }

  static GapMoments read(std::span<const std::uint64_t> words, int half) {
    const auto nth = [&](int n) {
      return Scores::read(
          words.subspan((half * kWordsOfAHalf) + (n * Scores::kSignedWords), Scores::kSignedWords));
    };
    return {.gap = nth(0), .products = {nth(1).plain, nth(2).plain, nth(3).plain}};
  }
};

}  // namespace unscatter::mcml
