// Whether a fitted pixel shows skin.
//
// Skin is what the model explains with plausible numbers. So no skin tone is a special case, and a
// user's own chromophores count as skin.
#pragma once

#include "core/skin/fit/observations.h"
#include "core/skin/model/quantity.h"

namespace unscatter::skin {

/// The limits of skin. A signal is the root mean square of the reflectance in the window.
struct SkinTest {
  bool wanted = false;
  float darkest_signal = 0;
  float brightest_signal = 0;
  float largest_misfit = 0;  ///< The residual beyond noise, over the signal.
  /// The same for much blood that is all oxygenated, which a red dye passes for, but only roughly.
  float largest_red_misfit = 0;
  float most_blood = 1;
  /// Blood shows if it is this many of its standard deviations, which few bands leave wide.
  float least_blood_in_sds = 0;
  /// Melanin hides blood. Below this much of it, skin must show some.
  float see_through_melanin = 0;
  float least_gain = 0;
  /// Priors let a fit explain more, so it also counts what they had to give for that.
  bool under_priors = false;
  bool ends_fit_early = false;  ///< Of a pixel that is plainly not skin.
};

/// What a fit found that bears on the matter. A pixel that could not be fitted is NaN.
template <class Real>
struct Evidence {
  Skin<Real> skin;
  Real blood_sd;
  Real gain;
  Real gain_sd;
  Real offset;
  Real prior_cost;
  Real residual_rms;
};

/// The residual's variance that noise explains: its own, and four standard errors of that estimate.
/// `removed_variance` is what a filter took out of the spectrum before the fit.
template <class Real>
UNSCATTER_INLINE Real excused_variance(const BandCounts<Real>& counts, Real removed_variance) {
  return counts.roughness + 4.0F * (counts.roughness + removed_variance) / sqrt(counts.usable);
}

/// Whether the fitted numbers are no skin's, however well they fit.
template <class Real>
UNSCATTER_INLINE Mask<Real> is_implausible(const SkinTest& test, const Evidence<Real>& fit,
                                           Real signal) {
  constexpr float kLeastBlood = 0.001F;
  const Real blood = fit.skin.blood_fraction;
  const Mask<Real> see_through = fit.skin.melanin_per_cm < Real(test.see_through_melanin);
  const Mask<Real> wrong_light =
      signal < Real(test.darkest_signal) || Real(test.brightest_signal) < signal;
  if (!test.under_priors) {
    return wrong_light || (see_through && blood + 2.0F * fit.blood_sd < Real(kLeastBlood)) ||
           fit.gain + 2.0F * fit.gain_sd < Real(test.least_gain);
  }
  // Grey and glare pass for pale skin without blood, or for odd skin in odd light. A red dye passes
  // roughly for skin that is full of blood. Hair and black cloth pass for the surface's reflection
  // over next to nothing.
  constexpr float kDimGain = 0.3F;
  constexpr float kBrightGain = 1.6F;
  constexpr float kMuchSheen = 0.5F;
  constexpr float kAllSheen = 0.65F;
  constexpr float kOddSkinsCost = 26;  // About one measured face in a hundred costs more.
  const Mask<Real> bloodless = see_through && (blood < Real(0.6F * kLeastBlood) ||
                                               blood < test.least_blood_in_sds * fit.blood_sd);
  const Mask<Real> odd_light =
      fit.gain < Real(kDimGain) || Real(kBrightGain) < fit.gain || kMuchSheen * signal < fit.offset;
  const Mask<Real> dyed = Real(0.2F) < blood && Real(0.999F) < fit.skin.oxygen_saturation &&
                          0.03F * signal < fit.residual_rms;
  const Mask<Real> contrived = odd_light && Real(kOddSkinsCost) < fit.prior_cost;
  return wrong_light || bloodless || contrived || dyed || fit.gain < Real(test.least_gain) ||
         kAllSheen * signal < fit.offset;
}

/// A pixel with too few bands is not judged, unless glare saturated them.
template <class Real>
UNSCATTER_INLINE Mask<Real> is_not_skin(const SkinTest& test, const Evidence<Real>& fit,
                                        const BandCounts<Real>& counts, Real removed_variance) {
  const Mask<Real> red =
      Real(0.03F) < fit.skin.blood_fraction && Real(0.999F) < fit.skin.oxygen_saturation;
  const Real misfit =
      counts.signal * select(red, Real(test.largest_red_misfit), Real(test.largest_misfit));
  const Mask<Real> unexplained = excused_variance(counts, removed_variance) + misfit * misfit <
                                 fit.residual_rms * fit.residual_rms;
  const Mask<Real> glaring = !is_finite(fit.residual_rms) && counts.usable < counts.saturated;
  // Noise alone may take dark skin there, but then leaves it far from sure.
  const Mask<Real> flooded =
      Real(test.most_blood) < fit.skin.blood_fraction && fit.blood_sd < fit.skin.blood_fraction;
  return unexplained || glaring || flooded || is_implausible(test, fit, counts.signal);
}

}  // namespace unscatter::skin
