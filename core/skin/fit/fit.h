// The fit of one pixel's spectrum.
#pragma once

#include "core/numerics/least_squares.h"
#include "core/skin/fit/band_model.h"
#include "core/skin/fit/flags.h"

namespace unscatter::skin {

/// The first bands of a fit are spread evenly over its window. Most iterations see only these, as
/// many as a warp has threads.
inline constexpr int kCoarseBands = 32;

/// One of a fit's parameters. The default is a place that is not used.
struct FitParameter {
  Unknown unknown{};  ///< Of the logarithm where `logarithmic`. Equal ends fix it.
  float start = 0;    ///< As the unknown if it is fitted, and otherwise the value itself.
  bool logarithmic = false;

  [[nodiscard]] UNSCATTER_INLINE bool fitted() const { return unknown.low < unknown.high; }
};

struct FitSettings {
  std::array<FitParameter, kMaxParameters> parameters;
  int fitted_parameters;
  int bands;        ///< The bands in the window, which come first in every array of bands.
  int least_bands;  ///< With fewer usable bands, a pixel is not fitted.
  /// The variance of a band of weight 1, or 0 to estimate it from the residual.
  float noise_variance;
  float largest_residual;  ///< Beyond it, the model's parameters mean nothing.
};

template <class Real, int N>
struct PixelFit {
  std::array<Real, N> value;
  std::array<Real, N> sd;
  Real residual_rms;
  Real flags;
  Symmetric<Real, N> curvature;  ///< Of the cost, by the unknowns.
};

/// A parameter is confounded if the others multiply its variance by more than this.
inline constexpr float kLargestInflation = 1e5F;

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

template <class Real, std::size_t N>
UNSCATTER_INLINE std::array<Real, N> values_of(const FitSettings& settings, std::array<Real, N> x) {
  UNSCATTER_UNROLL
  for (std::size_t i = 0; i < N; ++i) {
    if (!settings.parameters[i].fitted()) {
      x[i] = Real(settings.parameters[i].start);
    } else if (settings.parameters[i].logarithmic) {
      x[i] = exp(x[i]);
    }
  }
  return x;
}

/// The normal equations at `x` over the first `bands` bands.
template <class Real, class Model, class Spectrum>
UNSCATTER_INLINE NormalEquations<Real, Model::kCount> linearise(
    const FitSettings& settings, const Model& model, const float* weights, const Spectrum& spectrum,
    int bands, const std::array<Real, Model::kCount>& x) {
  constexpr int kCount = Model::kCount;
  using Equations = NormalEquations<Real, kCount>;
  const std::array<Real, kCount> values = values_of(settings, x);
  std::array<Real, kCount> by_unknown;
  UNSCATTER_UNROLL
  for (int i = 0; i < kCount; ++i) {
    by_unknown[i] = settings.parameters[i].logarithmic ? values[i] : Real(1);
  }
  return spectrum.template sum<Equations>(bands, [&](Equations& sums, int band, Real measured) {
    Dual<Real, kCount> modelled = model.reflectance(band, values);
    UNSCATTER_UNROLL
    for (int i = 0; i < kCount; ++i) {
      modelled.slope[i] = modelled.slope[i] * by_unknown[i];
    }
    const Mask<Real> usable = is_finite(measured);
    sums.add(select(usable, measured - modelled.value, Real(0)), modelled.slope,
             select(usable, Real(weights[band]), Real(0)));
  });
}

/// Where to look for a second minimum, given the first.
///
/// More scattering brightens the dermis, but also lengthens the paths through the melanin. Where
/// the two effects balance, the cost has a ridge, and a skin on one side has a look-alike on the
/// other: the same melanin, with about twice the blood and scattering. The default start lies on
/// the low side, and alone would miss the blood by half in one dark skin out of twelve.
template <class Real, std::size_t N>
UNSCATTER_INLINE std::array<Real, N> beyond_ridge(const FitSettings& settings,
                                                  std::array<Real, N> x) {
  constexpr std::array<float, kParameters> kLeap{0, 1.7F, 0.3F, 1.2F};
  UNSCATTER_UNROLL
  for (int i = 0; i < kParameters; ++i) {
    x[i] = min(x[i] + kLeap[i], Real(settings.parameters[i].unknown.high));
  }
  return x;
}

/// Turns a minimum into values, standard deviations and flags.
template <class Real, int N>
UNSCATTER_INLINE PixelFit<Real, N> report(const FitSettings& settings, const Census<Real>& census,
                                          Mask<Real> enough, const Minimum<Real, N>& best) {
  constexpr float kLargestShareOfSignal = 0.5F;
  const NormalEquations<Real, N>& equations = best.equations;
  PixelFit<Real, N> fit{.value = values_of(settings, best.x), .curvature = equations.curvature};
  fit.residual_rms = select(enough, sqrt(equations.unweighted_cost / census.usable), Real(kNaN));
  const Real tolerated = min(Real(settings.largest_residual),
                             kLargestShareOfSignal * sqrt(census.power / census.usable));
  const Mask<Real> explained = fit.residual_rms < tolerated && is_finite(equations.cost);

  std::array<Mask<Real>, N> fixed;
  UNSCATTER_UNROLL
  for (int i = 0; i < N; ++i) {
    fixed[i] =
        !(Real(settings.parameters[i].unknown.low) < Real(settings.parameters[i].unknown.high));
  }
  const Cholesky<Real, N> factors(equations.curvature, fixed, Real(0));
  const Mask<Real> plausible = best.converged && explained;
  Mask<Real> sound = plausible;
  UNSCATTER_UNROLL
  for (int i = 0; i < N; ++i) {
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
  Real other_at_bound(0);
  Real inflation(0);
  UNSCATTER_UNROLL
  for (int i = 0; i < N; ++i) {
    const FitParameter& parameter = settings.parameters[i];
    const Mask<Real> inside =
        Real(parameter.unknown.low) < best.x[i] && best.x[i] < Real(parameter.unknown.high);
    const Mask<Real> at_bound = sound && !fixed[i] && !inside;
    if (i < kParameters) {
      fit.flags = fit.flags + flag_if<Real>(at_bound, kMelaninAtBound << static_cast<unsigned>(i));
    } else {
      other_at_bound = max(other_at_bound, flag_if<Real>(at_bound, kOtherAtBound));
    }
    const Real spread = factors.inverse_diagonal(i);
    inflation = max(inflation, spread * equations.curvature(i, i));
    const Real sd = sqrt(variance * spread);
    fit.sd[i] = select(sound, parameter.logarithmic ? sd * fit.value[i] : sd, Real(kNaN));
    fit.value[i] = select(sound, fit.value[i], Real(kNaN));
  }
  fit.flags = fit.flags + other_at_bound +
              flag_if<Real>(sound && Real(kLargestInflation) < inflation, kConfounded);
  return fit;
}

}  // namespace detail

/// Fits all of a pixel's parameters at once, with any of the models in band_model.h.
///
/// The engine decides how the bands are spread over its hardware. `spectrum.sum<Sums>(count, add)`
/// calls `add(sums, band, reflectance)` for each band below `count` and returns the total, starting
/// from zeros and joining partial sums with `Sums::merge`. A saturated band's reflectance is
/// +infinity, and a dead one's is NaN.
template <class Real, class Model, class Spectrum>
UNSCATTER_INLINE PixelFit<Real, Model::kCount> fit_pixel(const FitSettings& settings,
                                                         const Model& model, const float* weights,
                                                         const Spectrum& spectrum) {
  constexpr int kCount = Model::kCount;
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
  // at what a noise of 3e-4 of the signal would ask. More unknowns make longer valleys.
  const Real signal = census.power / census.usable;
  constexpr int kEffort = (kCount + 1) / 3;
  const StopRule<Real> near{.relative = Real(0.3F / kEffort),
                            .absolute = 1e-5F * signal,
                            .max_evaluations = 3 + 4 * kEffort};
  const StopRule<Real> exact{.relative = 0.01F / census.usable,
                             .absolute = 1e-9F * signal,
                             .max_evaluations = 40 * kEffort};
  // The second valley must be this much lower, so that noise seldom decides.
  constexpr float kClearlyLower = 0.9F;

  std::array<Unknown, kCount> unknowns;
  std::array<Real, kCount> x;
  UNSCATTER_UNROLL
  for (int i = 0; i < kCount; ++i) {
    unknowns[i] = settings.parameters[i].unknown;
    x[i] = Real(settings.parameters[i].fitted() ? settings.parameters[i].start : 0);
  }
  Minimum<Real, kCount> best{};
  // A loop, so that the model's long code stands in the kernel only once.
  enum Pass : std::uint8_t { kFromStart, kFromBeyondRidge, kExact };
  for (int pass = kFromStart; pass <= kExact; ++pass) {
    const int bands = pass == kExact ? settings.bands : std::min(settings.bands, int{kCoarseBands});
    const Minimum<Real, kCount> found = minimise<kCount, Real>(
        unknowns, x, pass == kExact ? exact : near, enough, [&](const auto& at) {
          return detail::linearise(settings, model, weights, spectrum, bands, at);
        });
    if (pass == kFromBeyondRidge) {
      const Mask<Real> lower = found.cost < kClearlyLower * best.cost;
      UNSCATTER_UNROLL
      for (int i = 0; i < kCount; ++i) {
        x[i] = select(lower, found.x[i], best.x[i]);
      }
    } else {
      best = found;
      x = detail::beyond_ridge(settings, found.x);
    }
  }
  return detail::report(settings, census, enough, best);
}

}  // namespace unscatter::skin
