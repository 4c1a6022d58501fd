#pragma once

#include "core/numerics/real.h"

namespace unscatter {

template <class Real>
struct Refraction {
  Real reflectance;  ///< Of unpolarised light; 1 beyond the critical angle.
  Real cosine;       ///< Of the transmitted ray; 0 beyond the critical angle.
};

/// Light that meets a smooth interface. `cosine` is to the normal, in [0, 1], and `index_ratio` is
/// the refractive index that the light is in over the one that it meets.
template <class Real>
UNSCATTER_INLINE Refraction<Real> refract(Real cosine, Real index_ratio) {
  // Ordered so that equal indices give back a grazing cosine, which 1 - sine^2 would round away.
  const Real scaled = index_ratio * cosine;
  const Real squared = (1.0F - index_ratio * index_ratio) + scaled * scaled;
  const Real transmitted = sqrt(max(squared, Real(0)));
  const Real perpendicular = (scaled - transmitted) / (scaled + transmitted);
  const Real parallel = (cosine - index_ratio * transmitted) / (cosine + index_ratio * transmitted);
  const Real partial = 0.5F * (perpendicular * perpendicular + parallel * parallel);
  return {.reflectance = select(Real(0) < squared, partial, Real(1)), .cosine = transmitted};
}

}  // namespace unscatter
