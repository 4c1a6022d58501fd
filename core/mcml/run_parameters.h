// A run as the engines read it, and where its tallies lie.
#pragma once

#include <cstdint>

#include "core/mcml/paths.h"
#include "core/mcml/source.h"

namespace unscatter::mcml {

/// Tallies are 64-bit integers, so their sums do not depend on the order of adding. This many units
/// are one photon, which leaves room for 1e12 photons in one bin.
inline constexpr float kUnitsPerPhoton = 0x1p24F;

/// Rounds stochastically, so that amounts far below one unit still add up to their true sum.
UNSCATTER_INLINE std::uint32_t to_units(float weight, float uniform) {
  return static_cast<std::uint32_t>(weight * kUnitsPerPhoton + uniform);
}

/// Reflected weights from 1 down to MCML's threshold, by powers of two.
inline constexpr int kOctaves = 14;

/// A quantity with a standard error takes three words: its sum over photons, the sum of its
/// squares, and the squares of scores under kSmallScore, which would round to nothing, in square
/// units.
inline constexpr int kEstimateWords = 3;
inline constexpr std::uint32_t kSmallScore = 1U << 12U;

/// The first words of a run's tallies.
enum Word : std::uint8_t {
  kReflected = 0,
  kTransmitted = kEstimateWords,
  kAbsorbed = 2 * kEstimateWords,
  kUnfinished = 3 * kEstimateWords,
  /// The squares of the reflected weights in each octave, each weight scaled up to [1/2, 1).
  kFirstOctave,
  kFirstFibre = kFirstOctave + kOctaves,
};

/// Bins by radius and by one other coordinate, ring after ring. The last bin along each takes all
/// that lies beyond it.
struct Histogram {
  std::uint32_t start = 0;
  int rings = 0;  ///< 0 if nothing is tallied.
  int columns = 0;

  [[nodiscard]] UNSCATTER_INLINE bool wanted() const { return rings > 0; }
  [[nodiscard]] std::uint32_t words() const { return rings * columns; }

  /// Both coordinates are in bins, and not negative.
  [[nodiscard]] UNSCATTER_INLINE std::uint32_t word(float ring, float column) const {
    const auto bin = [](float at, int count) {
#ifdef __CUDA_ARCH__
      return std::min(__float2int_rz(at), count - 1);  // This conversion saturates by itself.
#else
      return static_cast<int>(min(static_cast<float>(count - 1), at));
#endif
    };
    return start + (bin(ring, rings) * columns) + bin(column, columns);
  }
};

/// A fibre's face on the top or bottom surface.
struct Detector {
  float distance_cm;
  float radius_cm;
  float least_cosine;
  bool below;

  /// The share that it covers of the ring at `ring_cm`. A packet is as likely to leave anywhere on
  /// its ring, so scoring this share takes far fewer photons than waiting for hits.
  [[nodiscard]] UNSCATTER_INLINE float coverage(float ring_cm) const {
    const float gap = ring_cm - distance_cm;
    if (ring_cm + distance_cm <= radius_cm) {
      return 1;
    }
    if (abs(gap) >= radius_cm) {
      return 0;
    }
    // The law of haversines, since the cosine of a small fibre's angle rounds to 1.
    const float haversine = (radius_cm - gap) * (radius_cm + gap) / (4 * ring_cm * distance_cm);
    return 2 * std::numbers::inv_pi_v<float> * std::asin(sqrt(min(haversine, 1.0F)));
  }
};

/// How much of each photon's state a run's outputs need.
enum class TrackedState : std::uint8_t {
  kEnds,   ///< Depth and one cosine, and a tally only when a walk ends.
  kDepth,  ///< Also a tally at each step.
  kSpace,  ///< Also the position and direction across the layers.
  kPaths,  ///< As kSpace, but the path is recorded, and is all that is tallied besides the totals.
};

constexpr bool is_radial(TrackedState tracked) {
  return tracked == TrackedState::kSpace || tracked == TrackedState::kPaths;
}

constexpr bool bins_collisions(TrackedState tracked) {
  return tracked == TrackedState::kDepth || tracked == TrackedState::kSpace;
}

struct RunParameters {
  TrackedState tracked;
  std::uint32_t stream;
  std::uint32_t max_draws;
  Source source;
  int first_medium;  ///< In Tables::media.
  int layers;
  /// Light that comes back without reaching this layer is specular, which is known exactly.
  float first_diffuse_layer;
  int first_fibre;  ///< In Tables::fibres.
  int fibres;

  float rings_per_cm;
  float depths_per_cm;
  float angles_per_radian;
  std::uint64_t first_word;  ///< Among the batch's tallies. Histograms count from here.
  std::uint32_t words;
  Histogram by_layer;
  Histogram absorption;
  Histogram fluence;
  Histogram reflectance;
  Histogram transmittance;
  Histogram reweighted;
  Reweighting reweighting;
};

/// Views of all that a batch's walks read.
struct Tables {
  std::uint64_t seed;
  const RunParameters* run_parameters;
  const Medium<float>* media;
  const Detector* fibres;
};

/// Some of one run's photons, by their numbers.
struct Assignment {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  Roulette roulette{};
  bool is_pilot = false;  ///< Tallies the octaves.

  [[nodiscard]] std::uint64_t photons() const { return end - first; }
};

}  // namespace unscatter::mcml
