// What a solver needs to know of two layers.
#pragma once

#include "core/numerics/real.h"

namespace unscatter::skin {

/// The three dimensionless numbers that, with the anisotropy and the refractive index, settle the
/// reflectance. The dermis has no thickness to compare its coefficients with, so only their ratio
/// counts. Solvers give their derivatives in this order.
template <class Real>
struct Similarity {
  Real absorption_depth;  ///< The epidermis's absorption times its thickness.
  Real scattering_depth;  ///< The epidermis's reduced scattering times its thickness.
  /// sqrt(1 - reduced albedo) of the dermis, from 0 to 1. Reflectance is smooth in this root, where
  /// it has a cusp at zero absorption.
  Real root_coalbedo;
};

/// The dermal absorption, in 1/cm, that has this root of the co-albedo.
template <class Real>
UNSCATTER_INLINE Real absorption_of(Real root_coalbedo, Real reduced_scattering) {
  const Real coalbedo = root_coalbedo * root_coalbedo;
  return reduced_scattering * coalbedo / (1.0F - coalbedo);
}

}  // namespace unscatter::skin
