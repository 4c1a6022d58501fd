// Control variates for the reflectance and the transmittance, which cost a step nothing.
//
// Let V(z, cosine) be any function that solves the adjoint transport equation inside each layer.
// Then a packet's weight times V keeps its mean through flights, collisions, roulette and
// splitting, and changes only on the layers' faces. So with V = 1 above the layers and 0 below,
//
//   reflectance = V at the source + the mean sum, over the faces met, of weight x residual,
//
// where the residual is V after the face, averaged over reflection and refraction, less V before.
// That holds for every such V, so a poor one costs precision and never truth. V = 0 gives the plain
// walk. Here V is each layer's eigenmodes, mixed so as to leave small residuals.
#pragma once

#include <optional>

#include "core/mcml/sources/beam.h"
#include "core/mcml/variance/residuals.h"

namespace unscatter::mcml {

struct ControlVariates {
  /// The tables' rounding, as a share of a result. No standard error is said to be less.
  static constexpr double kPrecision = 1e-6;

  /// V at the source, for each unit of incident light.
  double reflected;
  double transmitted;
  std::vector<ResidualPiece<float>> pieces;  ///< For each face.
};

/// `moments` are of each layer's phase function. Without `with_transmittance`, its V is 0. There
/// are none if no layer has a mode.
std::optional<ControlVariates> control_variates(const Slab& slab, std::span<const Moments> moments,
                                                const Beam& beam, bool with_transmittance);

}  // namespace unscatter::mcml
