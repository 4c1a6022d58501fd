// Counter-based random numbers: each is a function of the seed, the run, the photon and the step,
// so it does not matter which thread walks a photon, or when.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

// nvcc makes two instructions of Random123's portable multiplication, and one of this.
#ifdef __CUDA_ARCH__
#define R123_USE_64BIT 0
#define R123_USE_PHILOX_64BIT 0
#define R123_USE_MULHILO32_MULHI_INTRIN 1
#define R123_MULHILO32_MULHI_INTRIN __umulhi
#endif
#include <Random123/philox.h>

#include "core/numerics/real.h"

namespace unscatter::mcml {

/// Uniform in [0, 1], for one step's free path, polar angle and azimuth. Only `azimuth_turns` can
/// be 0.
template <class Real>
struct Variates {
  Real flight;         ///< 32 bits, which reach 23 free paths. It may round to 1.
  Real polar;          ///< 23 bits, below 1.
  Real azimuth_turns;  ///< 17 bits of its own, below 1.
};

/// `azimuth_turns` is made of the low byte of `first`, which float's precision drops from all but
/// the longest flights, and the nine bits of `second` that `polar` leaves.
UNSCATTER_INLINE Variates<float> variates_from(std::uint32_t first, std::uint32_t second) {
  constexpr float kBelowOne = 1 - 0x1p-24F;
  const auto from_one_to_two = std::bit_cast<float>((second & 0x7FFFFFU) | 0x3F800000U);
  return {.flight = static_cast<float>(first) * 0x1p-32F + 0x1p-33F,
          .polar = from_one_to_two - kBelowOne,
          .azimuth_turns =
              static_cast<float>((first << 24U) | (second >> 8U)) * (0x1p-32F * kBelowOne)};
}

inline constexpr int kStepsPerDraw = 2;

/// Salmon et al. (2011) found that Philox4x32 passes all of BigCrush from this many rounds on.
inline constexpr unsigned kRounds = 7;

/// What is drawn at once.
struct Draw {
  std::array<Variates<float>, kStepsPerDraw> steps;
  /// Stirred from the flights' low bits, on which the steps hardly depend.
  std::uint32_t spare_bits;
};

UNSCATTER_INLINE Draw draw_from(const philox4x32_ctr_t& bits) {
  return {.steps = {variates_from(bits.v[0], bits.v[1]), variates_from(bits.v[2], bits.v[3])},
          .spare_bits = (bits.v[0] * 0x9E3779B1U) + bits.v[2]};
}

/// Uniform in (0, 1), for a choice between steps.
UNSCATTER_INLINE float spare_variate(std::uint32_t spare_bits) {
  return (static_cast<float>((spare_bits * 0x85EBCA6BU) >> 9U) + 0.5F) * 0x1p-23F;
}

struct RandomStream {
  /// For each round. From the seed alone, a GPU would work them out anew at each draw.
  std::array<philox4x32_key_t, kRounds> keys;
  std::uint32_t stream;

  static RandomStream of(std::uint64_t seed, std::uint32_t stream) {
    RandomStream random{.stream = stream};
    for (std::uint32_t round = 0; round < kRounds; ++round) {
      random.keys[round] = {
          {low(seed) + (round * PHILOX_W32_0), low(seed >> 32U) + (round * PHILOX_W32_1)}};
    }
    return random;
  }

  static UNSCATTER_INLINE std::uint32_t low(std::uint64_t bits) {
    return static_cast<std::uint32_t>(bits);
  }

  /// A photon's draw 0 launches it, and each later one serves kStepsPerDraw steps.
  [[nodiscard]] UNSCATTER_INLINE Draw draw(std::uint64_t photon, std::uint32_t number) const {
    philox4x32_ctr_t bits{{low(photon), low(photon >> 32U), number, stream}};
    UNSCATTER_UNROLL
    for (const philox4x32_key_t& key : keys) {
      bits = philox4x32_R(1, bits, key);
    }
    return draw_from(bits);
  }
};

}  // namespace unscatter::mcml
