// A photon packet, and the layers as it meets them.
#pragma once

#include <algorithm>
#include <array>

#include "core/mcml/phase/sampler.h"

namespace unscatter::mcml {

/// The free path of a layer without collisions. It is longer than any layer is thick, by more than
/// any grazing flight could make up.
inline constexpr double kClearPathCm = 1e30;

template <class Real>
struct alignas(std::max<std::size_t>(16, alignof(Real))) Medium {
  Real thickness_cm;    ///< Never -0.
  Real median_path_cm;  ///< The mean free path times ln 2.
  Real absorbed_share;  ///< Of the weight, at each collision.
  Real anisotropy;

  Real index_over_above;
  Real index_over_below;
  Real top_cm;
  Real refractive_index;

  Real fluence_share;   ///< What a collision adds to the fluence's tally, for each unit of weight.
  Real first_quantile;  ///< In Stack::quantiles. Negative for Henyey-Greenstein's phase function.
  Real top_row;         ///< Of the weight windows.
  Real rows_per_cm;

  Real absorption_per_cm;       ///< What collisions take, on average.
  Real fading_per_cm;           ///< What flights take.
  std::array<Real, 2> padding;  ///< A CPU loads the fields in fours.
};

/// `media[0]` lies above the layers, and `media[layers + 1]` below them.
struct Stack {
  const Medium<float>* media;
  const QuantilePiece<float>* quantiles;
  float layers;
};

/// Russian roulette: a packet whose weight is below the threshold survives one time in `boost`, and
/// its weight is then multiplied by `boost`.
struct Roulette {
  float threshold;
  float boost;

  bool operator==(const Roulette&) const = default;
};

inline constexpr Roulette kMcmlRoulette{.threshold = 1e-4F, .boost = 10};

template <class Real>
struct Photon {
  Real weight;   ///< 0 once the walk has ended.
  Real escaped;  ///< The weight that it left the layers with.
  Real layer;    ///< Its place in Stack::media.
  Real deepest_layer;
  /// From the top of its own layer, so that a thick layer above costs no precision. Any depth past
  /// the layer's thickness stands for its bottom.
  Real depth_cm;
  Real uz;  ///< The direction's cosine, positive downward.

  // A walk that is not radial leaves these alone.
  Real x_cm;
  Real y_cm;
  Real ux;
  Real uy;
};

template <class Real>
UNSCATTER_INLINE Real radius_of(Real x, Real y) {
  return sqrt(x * x + y * y);
}

}  // namespace unscatter::mcml
