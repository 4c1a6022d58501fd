// Tallies are 64-bit integers, so their sums do not depend on the order of adding. Detectors add to
// them through an engine's `Tally`:
//
//   add(word, std::uint32_t units)
//   add_wide(word, std::uint64_t units)   slower
//   busiest()                             a Tally for the words that nearly every photon adds to
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "core/numerics/real.h"

namespace unscatter::mcml {

/// This many units are one photon, which leaves room for 1e12 photons in one word.
inline constexpr float kUnitsPerPhoton = 0x1p24F;

/// Rounds stochastically, so that amounts far below one unit still add up to their true sum.
UNSCATTER_INLINE std::uint32_t to_units(float weight, float uniform) {
  return static_cast<std::uint32_t>(weight * kUnitsPerPhoton + uniform);
}

inline double in_photons(std::uint64_t units) {
  return static_cast<double>(units) / kUnitsPerPhoton;
}

struct Estimate {
  double value = 0;
  double standard_error = 0;  ///< NaN after a single photon.
  /// The photons of equal score that would be as sure: the square of the sum over the sum of
  /// squares.
  double packets = 0;
};

/// Of photons' scores.
struct Sums {
  double plain = 0;
  double squares = 0;

  Sums operator+(const Sums& more) const { return {plain + more.plain, squares + more.squares}; }

  /// With the sample's own standard error.
  [[nodiscard]] Estimate estimate(std::uint64_t photons) const {
    const auto count = static_cast<double>(photons);
    const double spread = std::max(0.0, squares - plain * plain / count) / count;
    return {.value = plain / count,
            .standard_error = photons > 1 ? std::sqrt(spread / (count - 1)) : kNaN,
            .packets = squares > 0 ? plain * plain / squares : 0};
  }
};

/// How Sums are tallied. Split packets score far less than
/// a unit, so there is a pair of words for each range of sizes, with a unit of its own.
struct Scores {
  static constexpr int kRanges = 6;
  static constexpr int kBitsPerRange = 10;
  static constexpr int kWords = 2 * kRanges;
  /// Those of negative scores follow.
  static constexpr int kSignedWords = 2 * kWords;

  template <class Tally>
  static UNSCATTER_INLINE void add(const Tally& tally, std::uint32_t word, float score,
                                   float dither) {
    if (score == 0) {
      return;
    }
    constexpr int kMantissaBits = 23;
    constexpr int kExponentOfAHalf = 126;
    const int size = std::bit_cast<int>(abs(score));
    const int halvings = std::max(kExponentOfAHalf - (size >> kMantissaBits), 0);
    const int range = std::min(halvings / kBitsPerRange, kRanges - 1);
    const auto scaled = std::bit_cast<float>(size + ((kBitsPerRange * range) << kMantissaBits));
    word += (2 * range) + (score < 0 ? kWords : 0);
    // Roulette can let one photon score many times its weight, though hardly ever fifteen.
    if (scaled < 15) {
      tally.add(word, to_units(scaled, dither));
      tally.add(word + 1, to_units(scaled * scaled, dither));
    } else {
      tally.add_wide(word, static_cast<std::uint64_t>(scaled * kUnitsPerPhoton));
      tally.add_wide(word + 1, static_cast<std::uint64_t>(scaled * scaled * kUnitsPerPhoton));
    }
  }

  /// From kWords or kSignedWords.
  static Sums read(std::span<const std::uint64_t> words) {
    Sums sums;
    for (int word = 0; word < std::ssize(words); word += 2) {
      const int bits = -kBitsPerRange * (word % kWords / 2);
      sums.plain += std::ldexp(in_photons(words[word]), bits) * (word < kWords ? 1 : -1);
      sums.squares += std::ldexp(in_photons(words[word + 1]), 2 * bits);
    }
    return sums;
  }
};

}  // namespace unscatter::mcml
