// From what a skin is made of to what light meets in it, at one wavelength.
#pragma once

#include <algorithm>
#include <array>

#include "core/numerics/dual.h"

namespace unscatter::skin {

/// The parameters that every fit has.
template <class Real>
struct Skin {
  Real melanin_per_cm;             ///< Absorption at 694 nm.
  Real blood_fraction;             ///< Of the dermis's volume.
  Real oxygen_saturation;          ///< From 0 to 1.
  Real reduced_scattering_per_cm;  ///< At 500 nm.
};

inline constexpr int kParameters = 4;

/// The rest of the model, at one wavelength. Coefficients are in 1/cm, and scattering is reduced
/// scattering. `Number` is float where these are the same in every pixel.
template <class Number>
struct alignas(std::max<std::size_t>(16, alignof(Number))) Optics {
  Number epidermis_thickness_cm;
  Number melanin_shape;     ///< Relative to 694 nm.
  Number scattering_shape;  ///< Relative to 500 nm.
  Number oxygenated_blood;
  Number deoxygenated_blood;
  Number vessel_diameter_cm;
  Number epidermis_blood_fraction;
  Number epidermis_background;
  Number dermis_background;
  float blood_scattering;
  /// 1 if blood takes the place of tissue, with its own scattering; 0 if it only adds absorption.
  float displacement;
  float anisotropy;
};

using BandOptics = Optics<float>;

/// Coefficients in 1/cm.
template <class Real>
struct Layers {
  Real epidermis_absorption;
  Real epidermis_reduced_scattering;
  Real dermis_absorption;
  Real dermis_reduced_scattering;
};

/// The three dimensionless numbers that, with the anisotropy and the refractive index, settle the
/// reflectance. The dermis has no thickness to compare its coefficients with, so only their ratio
/// counts. Solvers give their slopes in this order.
template <class Real>
struct Similarity {
  Real absorption_depth;  ///< The epidermis's absorption times its thickness.
  Real scattering_depth;  ///< The epidermis's reduced scattering times its thickness.
  /// sqrt(absorption / (absorption + reduced scattering)) in the dermis, from 0 to 1. Reflectance
  /// is smooth in this root, where it has a cusp at zero absorption.
  Real darkness;
};

template <class Real, class Number>
UNSCATTER_INLINE Real blood_absorption(const Optics<Number>& band, Real saturation) {
  return band.deoxygenated_blood + (band.oxygenated_blood - band.deoxygenated_blood) * saturation;
}

/// What blood absorbs when it is packed into vessels, whose insides lie in their own shadow.
template <class Real, class Number>
UNSCATTER_INLINE Real packed_absorption(const Optics<Number>& band, Real blood) {
  return blood * mean_decay(band.vessel_diameter_cm * blood);
}

template <class Real, class Number>
UNSCATTER_INLINE Layers<Real> layers_of(const Optics<Number>& band, const Skin<Real>& skin) {
  const Real blood = blood_absorption(band, skin.oxygen_saturation);
  const Real tissue = band.scattering_shape * skin.reduced_scattering_per_cm;
  const Real swap = band.displacement * (band.blood_scattering - tissue);
  const Real added = packed_absorption(band, blood) - band.displacement * band.dermis_background;
  return {
      .epidermis_absorption =
          band.melanin_shape * skin.melanin_per_cm +
          band.epidermis_blood_fraction * (blood - band.displacement * band.epidermis_background) +
          band.epidermis_background,
      .epidermis_reduced_scattering = tissue + band.epidermis_blood_fraction * swap,
      .dermis_absorption = skin.blood_fraction * added + band.dermis_background,
      .dermis_reduced_scattering = tissue + skin.blood_fraction * swap,
  };
}

template <class Real, class Number>
UNSCATTER_INLINE Similarity<Real> similarity_of(const Optics<Number>& band,
                                                const Layers<Real>& layers) {
  // Far below any real absorption. It keeps slopes finite where a user has set all of it to zero.
  const Real least(1e-7F);
  const Real dermis = max(layers.dermis_absorption, least);
  return {
      .absorption_depth = band.epidermis_thickness_cm * max(layers.epidermis_absorption, least),
      .scattering_depth = band.epidermis_thickness_cm * layers.epidermis_reduced_scattering,
      .darkness = sqrt(dermis / (dermis + layers.dermis_reduced_scattering)),
  };
}

/// The dermal absorption, in 1/cm, that has this darkness.
template <class Real>
UNSCATTER_INLINE Real absorption_of(Real darkness, Real reduced_scattering) {
  return reduced_scattering * darkness * darkness / (1.0F - darkness * darkness);
}

/// A reflectance with its slopes by what it was made from.
template <class Real>
struct Sensitivity {
  Dual<Real, kParameters> reflectance;  ///< By the members of Skin.
  Layers<Real> by_layers;
  Real by_thickness;
  Real by_blood_absorption;
  Real by_tissue_scattering;
};

/// A skin's reflectance in one band.
///
/// `solver.reflectance(similarity)` gives a Dual<Real, 3>. Its slopes are carried back through the
/// two functions above by hand, which takes a third of the work of carrying Duals forward.
template <class Real, class Number, class BandSolver>
UNSCATTER_INLINE Sensitivity<Real> sensitivity_of(const Optics<Number>& band,
                                                  const BandSolver& solver,
                                                  const Skin<Real>& skin) {
  const Layers<Real> layers = layers_of(band, skin);
  const Similarity<Real> similarity = similarity_of(band, layers);
  const Dual<Real, 3> solved = solver.reflectance(similarity);

  const Real squared = similarity.darkness * similarity.darkness;
  const Real extinction = layers.dermis_absorption + layers.dermis_reduced_scattering;
  const Real by_ratio = solved.slope[2] / (2.0F * similarity.darkness * extinction);
  const Layers<Real> by{
      .epidermis_absorption = band.epidermis_thickness_cm * solved.slope[0],
      .epidermis_reduced_scattering = band.epidermis_thickness_cm * solved.slope[1],
      .dermis_absorption = by_ratio * (1.0F - squared),
      .dermis_reduced_scattering = -by_ratio * squared,
  };

  const Real blood = blood_absorption(band, skin.oxygen_saturation);
  const Real tissue = band.scattering_shape * skin.reduced_scattering_per_cm;
  const Real swap = band.displacement * (band.blood_scattering - tissue);
  const Real added = packed_absorption(band, blood) - band.displacement * band.dermis_background;
  const Real by_blood =
      by.epidermis_absorption * band.epidermis_blood_fraction +
      by.dermis_absorption * skin.blood_fraction * exp(-(band.vessel_diameter_cm * blood));
  const Real by_tissue =
      by.epidermis_reduced_scattering * (1.0F - band.displacement * band.epidermis_blood_fraction) +
      by.dermis_reduced_scattering * (1.0F - band.displacement * skin.blood_fraction);

  Dual<Real, kParameters> result(solved.value);
  result.slope = {
      by.epidermis_absorption * band.melanin_shape,
      by.dermis_absorption * added + by.dermis_reduced_scattering * swap,
      by_blood * (band.oxygenated_blood - band.deoxygenated_blood),
      by_tissue * band.scattering_shape,
  };
  return {.reflectance = result,
          .by_layers = by,
          .by_thickness = solved.slope[0] * layers.epidermis_absorption +
                          solved.slope[1] * layers.epidermis_reduced_scattering,
          .by_blood_absorption = by_blood,
          .by_tissue_scattering = by_tissue};
}

}  // namespace unscatter::skin
