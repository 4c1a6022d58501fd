#pragma once

#include <cstdint>

namespace unscatter::skin {

/// The bits of a pixel's `flags`, which proto/unscatter/v1/skin.proto explains. There are at most
/// 24, so that a float holds any set of them.
enum Flag : std::uint32_t {
  kTooFewBands = 1U << 0U,
  kNotConverged = 1U << 1U,
  kModelMismatch = 1U << 2U,
  kUndetermined = 1U << 3U,
  kSaturatedBands = 1U << 4U,
  kInvalidBands = 1U << 5U,
  kMelaninAtBound = 1U << 6U,
  kBloodAtBound = 1U << 7U,
  kOxygenAtBound = 1U << 8U,
  kScatteringAtBound = 1U << 9U,
  kDermalBandsMissing = 1U << 10U,
  kOtherAtBound = 1U << 11U,
  kConfounded = 1U << 12U,
  kNotSkin = 1U << 13U,
  kMostlyPrior = 1U << 14U,
  kAtAnEdge = 1U << 15U,
};

/// With any of these, the pixel's parameters are NaN.
inline constexpr std::uint32_t kNotFitted =
    kTooFewBands | kNotConverged | kModelMismatch | kUndetermined;

}  // namespace unscatter::skin
