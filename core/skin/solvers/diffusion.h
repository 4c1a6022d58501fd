// The diffusion approximation for an epidermis on a semi-infinite dermis, in closed form.
//
// Depth t is counted in transport mean free paths. In a layer of albedo a, the fluence obeys
// f'' = k^2 f - 3 a exp(-t) with k^2 = 3 (1 - a), and the surface lets out the flux A f. By
// reciprocity the reflectance is the source, a exp(-t), integrated against the chance of escaping
// from each depth. That chance solves the homogeneous equation, so it is exp(-k t) in the dermis
// and a sum of cosh and sinh in the epidermis. Every term below is scaled by exp(-k thickness),
// which keeps it under 1, and is written with `mean_decay`, which removes the textbook form's
// singularities at k = 0 and k = 1.
#pragma once

#include <numbers>

#include "core/numerics/dual.h"
#include "core/skin/model/similarity.h"

namespace unscatter::skin {

struct DiffusionSolver {
  float boundary;  ///< A: the escaping flux over the fluence at the surface.
  float entering;  ///< The share of the light that the surface does not reflect.

  /// The reflectance under one epidermis, as a function of the dermis's root of the co-albedo.
  template <class Real>
  class Epidermis {
   public:
    UNSCATTER_INLINE Epidermis(const DiffusionSolver& solver, Real absorption, Real scattering)
        : scale_(solver.entering * solver.boundary) {
      const Real thickness = absorption + scattering;
      const Real albedo = scattering / thickness;
      const Real k = sqrt(3.0F * absorption / thickness);
      const Real there_and_back = exp(-2.0F * k * thickness);
      through_ = exp(-((1.0F + k) * thickness));

      const Real cosh = 0.5F * (1.0F + there_and_back);
      const Real sinh_by_k = thickness * mean_decay(2.0F * k * thickness);
      const Mask<Real> weak = k < Real(1.0F);
      const Real resonant = select(weak, there_and_back, through_) *
                            mean_decay(select(weak, 1.0F - k, -(1.0F - k)) * thickness);
      const Real source_on_cosh =
          0.5F * thickness * (mean_decay((1.0F + k) * thickness) + resonant);

      source_ = albedo * source_on_cosh;
      source_by_k_ = albedo * (sinh_by_k - source_on_cosh);
      loss_ = solver.boundary * cosh + (1.0F / 3) * k * k * sinh_by_k;
      loss_by_k_ = solver.boundary * sinh_by_k + (1.0F / 3) * cosh;
    }

    [[nodiscard]] UNSCATTER_INLINE Real over(Real root_coalbedo) const {
      const Real k = std::numbers::sqrt3_v<float> * root_coalbedo;
      const Real dermis_source = through_ * (1.0F - root_coalbedo * root_coalbedo) / (1.0F + k);
      return scale_ * (source_ + source_by_k_ * k + dermis_source) / (loss_ + loss_by_k_ * k);
    }

   private:
    float scale_;
    Real through_;
    Real source_;
    Real source_by_k_;
    Real loss_;
    Real loss_by_k_;
  };

  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE Dual<Real, 3> reflectance(const Similarity<Real>& skin) const {
    using Number = Dual<Real, 3>;
    const Epidermis<Number> epidermis(*this, Number::variable(skin.absorption_depth, 0),
                                      Number::variable(skin.scattering_depth, 1));
    return epidermis.over(Number::variable(skin.root_coalbedo, 2));
  }

  /// The function from that root to reflectance, as a Dual<Real, 1>, under this skin's epidermis.
  template <class Real>
  [[nodiscard]] UNSCATTER_INLINE auto dermis_curve(const Similarity<Real>& skin) const {
    using Number = Dual<Real, 1>;
    const Epidermis<Number> epidermis(*this, Number(skin.absorption_depth),
                                      Number(skin.scattering_depth));
    return [epidermis](Real root_coalbedo) {
      return epidermis.over(Number::variable(root_coalbedo, 0));
    };
  }
};

}  // namespace unscatter::skin
