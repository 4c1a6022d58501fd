#pragma once

#include "core/numerics/real.h"

namespace unscatter {

/// The haversine, (1 - cosine) / 2, of a deflection by the Henyey-Greenstein phase function, for
/// `uniform` in (0, 1) and an anisotropy in [-1, 1].
///
/// The textbook inverse CDF divides by the anisotropy, and loses small deflections to rounding.
/// This is the same function with both cancellations carried out algebraically.
template <class Real>
UNSCATTER_INLINE Real sample_haversine(Real anisotropy, Real uniform) {
  const Real backward = 1.0F - anisotropy;
  const Real denominator = backward + 2.0F * (anisotropy * uniform);
  const Real ratio = backward / denominator;
  return saturate(ratio * ratio * (0.5F - 0.5F * uniform) * (denominator + (1.0F + anisotropy)));
}

}  // namespace unscatter
