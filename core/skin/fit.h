// The fit of one pixel's spectrum, and the dermal absorption that follows from it.
#pragma once

#include <array>

#include "core/numerics/least_squares.h"
#include "core/numerics/newton.h"
#include "core/skin/flags.h"
#include "core/skin/optics.h"

namespace unscatter::skin {

/// The first bands of a fit are spread evenly over its window. Most iterations see only these, as
/// many as a warp has threads.
inline constexpr int kCoarseBands = 32;

/// Saturation is fitted as itself, and the other parameters as their logarithms.
constexpr bool is_logarithmic(int parameter) {
  return parameter != 2;
}

struct FitSettings {
  std::array<Unknown, kParameters> unknowns;
  std::array<float, kParameters> start;  ///< As unknowns: logarithms where is_logarithmic.
  std::array<float, kParameters> fixed;  ///< The value of a fixed parameter; NaN for a fitted one.
  int fitted_parameters;
  int bands;        ///< The bands in the window, which come first in every array of bands.
  int least_bands;  ///< With fewer usable bands, a pixel is not fitted.
  /// The variance of a band of weight 1, or 0 to estimate it from the residual.
  float noise_variance;
};

/// Views of what a fit reads, for each band.
template <class Solver>
struct FitModel {
  Solver solver;  ///< DiffusionSolver or TransportSolver.
  const BandOptics* optics;
  const float* weights;
};

template <class Real>
struct PixelFit {
  std::array<Real, kParameters> value;
  std::array<Real, kParameters> sd;
  Real residual_rms;
  Real flags;
};

template <class Real>
UNSCATTER_INLINE Skin<Real> as_skin(const std::array<Real, kParameters>& values) {
  return {values[0], values[1], values[2], values[3]};
}

namespace detail {

/// What a spectrum holds, before any fit.
template <class Real>
struct Census {
  Real usable;
  Real saturated;
  Real power;  ///< The sum of squares of the usable bands.

  template <class Combine>
  UNSCATTER_INLINE void merge(const Census& other, Combine combine) {
    usable = combine(usable, other.usable);
    saturated = combine(saturated, other.saturated);
    power = combine(power, other.power);
  }
};

template <class Real>
UNSCATTER_INLINE Real flag_if(Mask<Real> condition, std::uint32_t flag) {
  return select(condition, Real(static_cast<float>(flag)), Real(0));
}

UNSCATTER_INLINE bool is_fitted(const FitSettings& settings, int parameter) {
  return settings.unknowns[parameter].low < settings.unknowns[parameter].high;
}

template <class Real>
UNSCATTER_INLINE std::array<Real, kParameters> values_of(const FitSettings& settings,
                                                         std::array<Real, kParameters> x) {
  UNSCATTER_UNROLL
  for (int i = 0; i < kParameters; ++i) {
    if (!is_fitted(settings, i)) {
      x[i] = Real(settings.fixed[i]);
    } else if (is_logarithmic(i)) {
      x[i] = exp(x[i]);
    }
  }
  return x;
}

/// The normal equations at `x` over the first `bands` bands.
template <class Real, class Solver, class Spectrum>
UNSCATTER_INLINE NormalEquations<Real, kParameters> linearise(
    const FitSettings& settings, const FitModel<Solver>& model, const Spectrum& spectrum, int bands,
    const std::array<Real, kParameters>& x) {
  using Equations = NormalEquations<Real, kParameters>;
  const std::array<Real, kParameters> values = values_of(settings, x);
  return spectrum.template sum<Equations>(bands, [&](Equations& sums, int band, Real measured) {
    Dual<Real, kParameters> modelled =
        reflectance_of(model.optics[band], model.solver.band(band), as_skin(values));
    UNSCATTER_UNROLL
    for (int i = 0; i < kParameters; ++i) {
      modelled.slope[i] = is_logarithmic(i) ? modelled.slope[i] * values[i] : modelled.slope[i];
    }
    const Mask<Real> usable = is_finite(measured);
    sums.add(select(usable, measured - modelled.value, Real(0)), modelled.slope,
             select(usable, Real(model.weights[band]), Real(0)));
  });
}

/// Where to look for a second minimum, given the first.
///
/// More scattering brightens the dermis, but also lengthens the paths through the melanin. Where
/// the two effects balance, the cost has a ridge, and a skin on one side has a look-alike on the
/// other: the same melanin, with about twice the blood and scattering. The default start lies on
/// the low side, and alone would miss the blood by half in one dark skin out of twelve.
template <class Real>
UNSCATTER_INLINE std::array<Real, kParameters> beyond_ridge(const FitSettings& settings,
                                                            std::array<Real, kParameters> x) {
  constexpr std::array<float, kParameters> kLeap{0, 1.7F, 0.3F, 1.2F};
  UNSCATTER_UNROLL
  for (int i = 0; i < kParameters; ++i) {
    x[i] = min(x[i] + kLeap[i], Real(settings.unknowns[i].high));
  }
  return x;
}

/// Turns a minimum into values, standard deviations and flags.
template <class Real>
UNSCATTER_INLINE PixelFit<Real> report(const FitSettings& settings, const Census<Real>& census,
                                       Mask<Real> enough, const Minimum<Real, kParameters>& best) {
  // Beyond either limit the model explains little of the spectrum, so its parameters mean nothing.
  // The classic skin, which fits real people worst, leaves 0.035 and a tenth.
  constexpr float kLargestResidual = 0.1F;
  constexpr float kLargestShareOfSignal = 0.5F;

  const NormalEquations<Real, kParameters>& equations = best.equations;
  PixelFit<Real> fit{.value = values_of(settings, best.x)};
  fit.residual_rms = select(enough, sqrt(equations.unweighted_cost / census.usable), Real(kNaN));
  const Real tolerated =
      min(Real(kLargestResidual), kLargestShareOfSignal * sqrt(census.power / census.usable));
  const Mask<Real> explained = fit.residual_rms < tolerated && is_finite(equations.cost);

  std::array<Mask<Real>, kParameters> fixed;
  UNSCATTER_UNROLL
  for (int i = 0; i < kParameters; ++i) {
    fixed[i] = !(Real(settings.unknowns[i].low) < Real(settings.unknowns[i].high));
  }
  const Cholesky<Real, kParameters> factors(equations.curvature, fixed, Real(0));
  const Mask<Real> plausible = best.converged && explained;
  Mask<Real> sound = plausible;
  UNSCATTER_UNROLL
  for (int i = 0; i < kParameters; ++i) {
    sound = sound && (fixed[i] || factors.determines(i));
  }

  const Real invalid = static_cast<float>(settings.bands) - census.usable - census.saturated;
  fit.flags = flag_if<Real>(!enough, kTooFewBands) +
              flag_if<Real>(enough && !explained, kModelMismatch) +
              flag_if<Real>(explained && !best.converged, kNotConverged) +
              flag_if<Real>(plausible && !sound, kUndetermined) +
              flag_if<Real>(Real(0) < census.saturated, kSaturatedBands) +
              flag_if<Real>(Real(0) < invalid, kInvalidBands);

  const Real freedom = census.usable - static_cast<float>(settings.fitted_parameters);
  const Real variance =
      settings.noise_variance > 0 ? Real(settings.noise_variance) : equations.cost / freedom;
  UNSCATTER_UNROLL
  for (int i = 0; i < kParameters; ++i) {
    const Mask<Real> inside =
        Real(settings.unknowns[i].low) < best.x[i] && best.x[i] < Real(settings.unknowns[i].high);
    fit.flags = fit.flags + flag_if<Real>(sound && !fixed[i] && !inside,
                                          kMelaninAtBound << static_cast<unsigned>(i));
    const Real sd = sqrt(variance * factors.inverse_diagonal(i));
    fit.sd[i] = select(sound, is_logarithmic(i) ? sd * fit.value[i] : sd, Real(kNaN));
    fit.value[i] = select(sound, fit.value[i], Real(kNaN));
  }
  return fit;
}

}  // namespace detail

/// Fits all of a pixel's parameters at once.
///
/// The engine decides how the bands are spread over its hardware. `spectrum.sum<Sums>(count, add)`
/// calls `add(sums, band, reflectance)` for each band below `count` and returns the total, starting
/// from zeros and joining partial sums with `Sums::merge`. A saturated band's reflectance is
/// +infinity, and a dead one's is NaN.
template <class Real, class Solver, class Spectrum>
UNSCATTER_INLINE PixelFit<Real> fit_pixel(const FitSettings& settings,
                                          const FitModel<Solver>& model, const Spectrum& spectrum) {
  using Census = detail::Census<Real>;
  const auto census =
      spectrum.template sum<Census>(settings.bands, [](Census& sums, int, Real measured) {
        const Mask<Real> usable = is_finite(measured);
        sums.usable = sums.usable + indicator<Real>(usable);
        sums.saturated = sums.saturated + indicator<Real>(!usable && Real(0) < measured);
        sums.power = sums.power + select(usable, measured * measured, Real(0));
      });
  const Mask<Real> enough = !(census.usable < Real(static_cast<float>(settings.least_bands)));

  // A step that promises to gain q times the noise variance is sqrt(q) standard deviations long.
  // The coarse passes only have to come near. The last stops at a step of a tenth of a standard
  // deviation, where float's rounding of the cost begins to matter; for a spectrum without noise,
  // at what a noise of 1e-4 would ask.
  const StopRule<Real> near{.relative = Real(0.3F), .absolute = 1e-6F, .max_evaluations = 5};
  const StopRule<Real> exact{
      .relative = 0.01F / census.usable, .absolute = 1e-10F, .max_evaluations = 40};
  // The second valley must be this much lower, so that noise seldom decides.
  constexpr float kClearlyLower = 0.9F;

  std::array<Real, kParameters> x;
  UNSCATTER_UNROLL
  for (int i = 0; i < kParameters; ++i) {
    x[i] = Real(settings.start[i]);
  }
  Minimum<Real, kParameters> best{};
  // A loop, so that the model's long code stands in the kernel only once.
  enum Pass : std::uint8_t { kFromStart, kFromBeyondRidge, kExact };
  for (int pass = kFromStart; pass <= kExact; ++pass) {
    const int bands = pass == kExact ? settings.bands : std::min(settings.bands, int{kCoarseBands});
    const Minimum<Real, kParameters> found = minimise<kParameters, Real>(
        settings.unknowns, x, pass == kExact ? exact : near, enough,
        [&](const auto& at) { return detail::linearise(settings, model, spectrum, bands, at); });
    if (pass == kFromBeyondRidge) {
      const Mask<Real> lower = found.cost < kClearlyLower * best.cost;
      UNSCATTER_UNROLL
      for (int i = 0; i < kParameters; ++i) {
        x[i] = select(lower, found.x[i], best.x[i]);
      }
    } else {
      best = found;
      x = detail::beyond_ridge(settings, found.x);
    }
  }
  return detail::report(settings, census, enough, best);
}

/// The dermal absorption, in 1/cm, at which the fitted epidermis and scattering give the measured
/// reflectance in one band. NaN if none does, or if the skin or the measurement is not finite.
template <class Real, class Solver>
UNSCATTER_INLINE Real dermal_absorption(const FitModel<Solver>& model, int band,
                                        const Skin<Real>& skin, Real measured) {
  // Far below any camera's noise, and ten times float's rounding of the solvers.
  constexpr float kTolerance = 3e-6F;

  const BandOptics& optics = model.optics[band];
  const Layers<Real> layers = layers_of(optics, skin);
  const Similarity<Real> similarity = similarity_of(optics, layers);
  const Real target = select(is_finite(skin.melanin_per_cm), measured, Real(kNaN));
  const Real darkness = solve_falling(model.solver.band(band).dermis_curve(similarity), target,
                                      similarity.darkness, kTolerance);
  const Real absorption = absorption_of(darkness, layers.dermis_reduced_scattering);
  return select(is_finite(absorption), absorption, Real(kNaN));
}

}  // namespace unscatter::skin
