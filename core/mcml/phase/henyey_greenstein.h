// The phase function of Henyey and Greenstein (1941), which a layer has unless it names another.
#pragma once

#include "core/numerics/real.h"

namespace unscatter::mcml {

/// For each unit of haversine. The anisotropy is the mean cosine, inside (-1, 1).
inline double henyey_greenstein(double anisotropy, double haversine) {
  const double squared = (1 - anisotropy) * (1 - anisotropy) + 4 * anisotropy * haversine;
  return (1 - anisotropy * anisotropy) / (squared * std::sqrt(squared));
}

/// The haversine, (1 - cosine) / 2, of a deflection by the Henyey-Greenstein phase function, for
/// `uniform` in (0, 1) and an anisotropy in [-1, 1].
///
/// The textbook inverse CDF divides by the anisotropy, and loses small deflections to rounding.
/// This is the same function with both cancellations carried out algebraically.
template <class Real>
UNSCATTER_INLINE Real sample_haversine(Real anisotropy, Real uniform) {
  const Real backward = 1.0F - anisotropy;
  const Real root = backward + (2.0F * anisotropy) * uniform;
  const Real scale = 0.5F * (backward * backward);
  return saturate(scale * (1.0F - uniform) * (root + (1.0F + anisotropy)) / (root * root));
}

}  // namespace unscatter::mcml
