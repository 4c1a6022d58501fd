// A run as the engines read it, and where its tallies lie.
#pragma once

#include "core/mcml/detectors/details.h"
#include "core/mcml/detectors/profiles.h"
#include "core/mcml/detectors/reweighting.h"
#include "core/mcml/sources/source.h"
#include "core/mcml/variance/balance.h"
#include "core/mcml/variance/residuals.h"
#include "core/mcml/variance/window.h"

namespace unscatter::mcml {

/// Reflected weights from 1 down to MCML's threshold, by powers of two.
inline constexpr int kOctaves = 14;

/// The first words of a run's tallies.
enum Word : std::uint16_t {
  // Signed Scores.
  kReflected = 0,
  kTransmitted = Scores::kSignedWords,
  kAbsorbed = 2 * Scores::kSignedWords,
  // In a run with profiles, the units that their bins were given.
  kBinnedReflected = 3 * Scores::kSignedWords,
  kBinnedTransmitted,
  kBinnedAbsorbed,
  /// Nearly every photon adds to the words before this one.
  kBusiestWords,
  kUnfinished = kBusiestWords,
  /// The squares of the reflected weights in each octave, each weight scaled up to [1/2, 1).
  kFirstOctave,
  kGapMoments = kFirstOctave + kOctaves,
  /// Scores.
  kFirstFibre = kGapMoments + GapMoments::kWords,
};

/// How the totals are scored with control variates.
struct Control {
  int first_piece = -1;  ///< In Tables::residuals. Negative if they are scored plainly.
  float reflected;       ///< What every photon scores before its residuals.
  float transmitted;
  float balance;  ///< What the three totals add up to.

  [[nodiscard]] UNSCATTER_INLINE bool wanted() const { return first_piece >= 0; }
};

struct RunParameters {
  int walk;  ///< In kWalks.
  RandomStream random;
  std::uint32_t max_draws;
  Source source;
  bool oblique;
  int first_medium;  ///< In Tables::media.
  int layers;
  /// Light that comes back without reaching this layer is specular, which is known exactly.
  float first_diffuse_layer;
  int first_fibre;  ///< In Tables::fibres.
  int fibres;
  /// In Tables::numbers: one over each detector's unit, and then the spatial frequencies.
  int first_number;

  WindowGrid windows;
  int draws_per_review = 5;
  float threshold_scale = 1;  ///< Of a round's threshold, where it caps the windows.
  int bank_size;              ///< The most split packets that wait at a time.
  /// One thread walks all of a photon's packets. Past this many draws they split ever less finely.
  float usual_family_draws;
  Control control;

  std::uint64_t first_word;  ///< Among the batch's tallies. The detectors count from here.
  std::uint32_t words;
  bool has_profiles;
  float rings_per_cm;
  float angles_per_radian;
  float pixels_per_cm;
  std::array<Histogram, kTalliedKinds> histograms;
  VolumeBins absorption_bins;
  VolumeBins fluence_bins;
  DetailDetectors details;
  Histogram reweighted;
  Reweighting reweighting;

  [[nodiscard]] UNSCATTER_INLINE const Histogram& bins(Tallied tallied) const {
    return histograms[static_cast<int>(tallied)];
  }
};

/// Views of all that a batch's walks read.
struct Tables {
  const RunParameters* run_parameters;
  const Medium<float>* media;
  const QuantilePiece<float>* quantiles;
  const FibreFace* fibres;
  const float* numbers;
  const Window<float>* windows;
  const ResidualPiece<float>* residuals;
};

/// Some of one run's photons, by their numbers.
struct Assignment {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  /// In a run with weight windows, only its threshold counts, as a cap on theirs.
  Roulette roulette{};
  PerTotal gap_shares{};
  bool is_pilot = false;  ///< Tallies the octaves, and with control variates the GapMoments.

  [[nodiscard]] std::uint64_t photons() const { return end - first; }
};

}  // namespace unscatter::mcml
