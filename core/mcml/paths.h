// Scaled ("white") Monte Carlo. One walk through a half-space stands for many media: each photon's
// path is recorded, and its weight is then worked out for each of them.
//
// Lengths are in transport mean free paths. A change of scattering only rescales a walk, so one
// walk serves every scattering coefficient, with a top layer of any thickness. Absorption along a
// known path is a plain exponential.
#pragma once

#include "core/mcml/photon.h"

namespace unscatter::mcml {

inline constexpr int kPathDepths = 11;
inline constexpr int kPathRows = 15;
inline constexpr int kPathAbsorptions = 9;

template <class Real>
struct Paths {
  Real total;
  std::array<Real, kPathDepths> above;  ///< The part above each of Reweighting::depths.
};

/// The media to reweight for. The tallies run over depths, then rows, then absorptions.
struct Reweighting {
  float walked_absorption;  ///< The walk's own, which ends the longest paths.
  std::array<float, kPathAbsorptions>
      absorptions;  ///< Of the half-space, or of what is under the top.

  /// Without a fibre, all reflected light counts, and a top layer has each of these thicknesses.
  std::array<float, kPathDepths> depths;
  /// Without a fibre, the top layer's absorption times its thickness. With the run's first fibre,
  /// there is one depth, and this is the length of the unit in cm.
  std::array<float, kPathRows> rows;
  float source_radius_cm;  ///< With a fibre.
};

template <class Real>
UNSCATTER_INLINE void record(Paths<Real>& paths, const Reweighting& reweighting,
                             const Flight<Real>& flight) {
  const Real top = min(flight.from_z_cm, flight.to_z_cm);
  const Real per_depth = 1.0F / (abs(flight.to_z_cm - flight.from_z_cm) + 1e-12F);
  paths.total = paths.total + flight.length_cm;
  UNSCATTER_UNROLL
  for (int i = 0; i < kPathDepths; ++i) {
    paths.above[i] =
        paths.above[i] + flight.length_cm * saturate((reweighting.depths[i] - top) * per_depth);
  }
}

}  // namespace unscatter::mcml
