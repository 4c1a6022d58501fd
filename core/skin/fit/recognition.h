#pragma once
// Whether a fitted pixel shows skin.
//
// Skin is what the model explains with plausible numbers. So no skin tone is a special case, and a
// user's own chromophores count as skin.

#include "core/skin/fit/fit.h"

namespace unscatter::skin {

/// The limits of skin. A signal is the root mean square of the reflectance in the window.
struct SkinTest {
  bool wanted = false;
  float darkest_signal = 0;
  float brightest_signal = 0;
  float largest_misfit = 0;  ///< The residual beyond noise, over the signal.
  /// The same for much blood that is all oxygenated, which a red dye passes for, but only roughly.
  float largest_red_misfit = 0;
  /// Melanin hides blood. Below this much of it, skin must show some.
  float see_through_melanin = 0;
  int gain = -1;  ///< Its place among the parameters, if it is fitted.
};

/// The bands on either side of one in the window, in the plan's numbers. Itself twice at the ends.
struct alignas(8) Neighbours {
  int shorter;
  int longer;
};

/// What is read off a spectrum without a model.
template <class Real>
struct Texture {
  Real usable;
  Real saturated;
  Real power;
  Real bends;    ///< The sum of squared second differences, which is nearly all noise.
  Real triples;  ///< How many those are.

  template <class Combine>
  UNSCATTER_INLINE void merge(const Texture& other, Combine combine) {
    usable = combine(usable, other.usable);
    saturated = combine(saturated, other.saturated);
    power = combine(power, other.power);
    bends = combine(bends, other.bends);
    triples = combine(triples, other.triples);
  }
};

/// `spectrum` is as for fit_pixel, and `spectrum[band]` reads any of its bands.
template <class Real, class Spectrum>
UNSCATTER_INLINE Texture<Real> texture_of(const Spectrum& spectrum, int bands,
                                          const Neighbours* neighbours) {
  return spectrum.template sum<Texture<Real>>(bands, [&](Texture<Real>& sums, int band, Real own) {
    const Mask<Real> usable = is_finite(own);
    sums.usable = sums.usable + indicator<Real>(usable);
    sums.saturated = sums.saturated + indicator<Real>(!usable && Real(0) < own);
    sums.power = sums.power + select(usable, own * own, Real(0));
    const Neighbours beside = neighbours[band];
    const Real bend = spectrum[beside.shorter] - 2.0F * own + spectrum[beside.longer];
    sums.bends = sums.bends + select(is_finite(bend), bend * bend, Real(0));
    sums.triples = sums.triples + indicator<Real>(is_finite(bend));
  });
}

/// `removed_variance` is the noise that a filter took out of the spectrum before the fit. A pixel
/// with too few bands is not judged, unless glare saturated them.
template <class Real, int N>
UNSCATTER_INLINE Mask<Real> is_not_skin(const SkinTest& test, const PixelFit<Real, N>& fit,
                                        const Texture<Real>& texture, Real removed_variance) {
  constexpr float kLeastBlood = 0.001F;
  constexpr float kLeastGain = 0.4F;
  const Skin<Real> skin = as_skin(fit.value);
  const Real signal = sqrt(texture.power / texture.usable);

  // Noise explains its own variance, and four standard errors of that estimate.
  const Real noise = texture.bends / (6.0F * max(texture.triples, Real(1)));
  const Real excused = noise + 4.0F * (noise + removed_variance) / sqrt(texture.usable);
  const Mask<Real> red = Real(0.03F) < skin.blood_fraction && Real(0.999F) < skin.oxygen_saturation;
  const Real misfit =
      signal * select(red, Real(test.largest_red_misfit), Real(test.largest_misfit));
  const Mask<Real> unexplained = excused + misfit * misfit < fit.residual_rms * fit.residual_rms;

  const Mask<Real> bloodless = skin.blood_fraction + 2.0F * fit.sd[1] < Real(kLeastBlood) &&
                               skin.melanin_per_cm < Real(test.see_through_melanin);
  Mask<Real> shaded = signal < Real(test.darkest_signal);
  UNSCATTER_UNROLL
  for (int i = kParameters; i < N; ++i) {
    if (i == test.gain) {
      shaded = shaded || fit.value[i] + 2.0F * fit.sd[i] < Real(kLeastGain);
    }
  }
  const Mask<Real> glaring = Real(test.brightest_signal) < signal ||
                             (!is_finite(fit.residual_rms) && texture.usable < texture.saturated);
  return unexplained || bloodless || shaded || glaring;
}

}  // namespace unscatter::skin
