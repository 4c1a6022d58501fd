// From one checked run to its parts, and to the estimator that suits them.
#pragma once

#include "core/mcml/quantities.h"
#include "core/mcml/variance/shared_windows.h"

namespace unscatter::mcml {

struct LayerPhase {
  Moments moments;
  int first_quantile = -1;  ///< In Tables::quantiles.
};

/// What the host needs to choose a run's rounds and to read its tallies.
struct RunFacts {
  /// The diffuse reflectance, the transmittance, each fibre, and last the absorbed fraction.
  std::vector<Quantity> quantities;
  double specular_reflectance;
  std::vector<double> mean_cosines;
  double fluence_path_cm;  ///< What one photon's worth of the fluence's tally stands for.
  float threshold_at_source = 1;
  PerTotal gap_shares{};     ///< Of the first round.
  double gap_precision = 0;  ///< Of all that the gap is made of.
  // With either, the first round is a pilot, from which the others take their threshold or shares.
  bool pilots_roulette = false;
  bool pilots_shares = false;

  /// In the order of PerTotal.
  [[nodiscard]] const Quantity& total(int i) const {
    return i < 2 ? quantities[i] : quantities.back();
  }
};

/// The places in `parameters` count from the start of these tables.
struct Plan {
  RunParameters parameters;
  RunFacts facts;
  std::vector<Medium<float>> media;
  std::vector<FibreFace> fibres;
  std::vector<float> numbers;
  std::span<const Window<float>> windows;  ///< Among the SharedWindows.
  std::vector<ResidualPiece<float>> residuals;
};

Plan plan_run(Run run, std::span<const LayerPhase> phases, int specular_layers,
              SharedWindows& shared);

/// Of its plan, and of its tallies other than profiles and details.
std::uint64_t most_plan_bytes(const Run& run);

}  // namespace unscatter::mcml
