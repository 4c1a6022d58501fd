// A dermal absorption spectrum as a non-negative sum of chromophores, in windows of wavelength.
#pragma once

#include "core/numerics/least_squares.h"
#include "core/skin/model/model.h"

namespace unscatter::skin {

/// The first two are oxy- and deoxyhaemoglobin.
inline constexpr int kMaxComponents = 8;

/// What a user asked for, not yet checked. An empty list stands for the default.
struct UnmixSettings {
  std::vector<Interval> windows_nm;
  /// Besides the two haemoglobins: the names of absorbers among the model's parameters.
  std::vector<std::string> chromophores;
};

struct UnmixBand {
  int band;
  std::array<float, kMaxComponents> absorption;  ///< Of one unit of each component.
};

struct UnmixWindow {
  int first;  ///< Among the UnmixBands.
  int count;
  int components;  ///< Those in use.
  std::array<Unknown, kMaxComponents> amounts;
  std::array<int, kMaxComponents> rows;  ///< Among the names, or -1 for one that is not in use.
};

struct UnmixTables {
  const UnmixWindow* windows;
  const UnmixBand* bands;
  int window_count;
};

struct UnmixPlan {
  std::vector<UnmixWindow> windows;
  std::vector<UnmixBand> bands;
  std::vector<std::string> names;  ///< Such as "oxyhaemoglobin_g_per_l_510_590".
};

/// A chromophore is left out of a window in which it stays under 2% of its peak, since it would
/// only soak up noise there. Throws InvalidInput.
UnmixPlan plan_unmixing(const UnmixSettings& settings, const Model& model,
                        std::span<const Band> bands);

template <class Real>
struct UnmixSample {
  Real absorption;  ///< NaN leaves the band out.
  Real packing;     ///< What blood absorbs in its vessels, over what it would if spread evenly.
};

/// The amounts in one window, or NaN if no more bands are usable than there are components.
/// `sample(band)` gives an UnmixSample.
///
/// The problem is linear, but the nonlinear solver keeps to the bounds, and by forming the residual
/// anew at each step it wins back what float loses on spectra that are nearly alike.
template <class Real, class Sample>
UNSCATTER_INLINE std::array<Real, kMaxComponents> unmix(const UnmixWindow& window,
                                                        const UnmixBand* bands, Sample sample) {
  using Amounts = std::array<Real, kMaxComponents>;
  Real usable(0);
  for (int i = 0; i < window.count; ++i) {
    usable = usable + indicator<Real>(is_finite(sample(bands[window.first + i].band).absorption));
  }
  const Mask<Real> enough = Real(static_cast<float>(window.components)) < usable;
  const StopRule<Real> stop{
      .relative = Real(1e-4F), .absolute = Real(1e-14F), .max_evaluations = 24};
  Amounts amounts = minimise<kMaxComponents,
                             Real>(window.amounts, Amounts{}, stop, enough, [&](const Amounts& x) {
                      NormalEquations<Real, kMaxComponents> sums{};
                      for (int i = 0; i < window.count; ++i) {
                        const UnmixBand& band = bands[window.first + i];
                        const UnmixSample<Real> here = sample(band.band);
                        Amounts slope;
                        UNSCATTER_UNROLL
                        for (int j = 0; j < kMaxComponents; ++j) {
                          slope[j] =
                              j < 2 ? here.packing * band.absorption[j] : Real(band.absorption[j]);
                        }
                        const Mask<Real> known = is_finite(here.absorption);
                        sums.add(select(known, here.absorption - dot(slope, x), Real(0)), slope,
                                 indicator<Real>(known));
                      }
                      return sums;
                    }).x;
  UNSCATTER_UNROLL
  for (Real& amount : amounts) {
    amount = select(enough, amount, Real(kNaN));
  }
  return amounts;
}

}  // namespace unscatter::skin
