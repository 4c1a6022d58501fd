// Water and lipid, from their peaks at 975 and 930 nm, under a skin that has been fitted.
//
// That light goes so deep that a fit over all bands would blur the saturation with the fat below
// the dermis. So this is a fit of its own, with a level and a tilt to take up what the skin's
// extrapolation misses.
#pragma once

#include "core/skin/fit/forward_tables.h"

namespace unscatter::skin {

struct WaterTables {
  ForwardModel model;  ///< A sample for each run.
  const BandRun* runs;
  const int* camera_bands;
};

struct WaterPlan {
  static constexpr Interval kWindowNm{.low = 870, .high = 1000};
  static constexpr std::array kMapNames = {"water_fraction", "water_fraction_sd", "lipid_fraction",
                                           "lipid_fraction_sd"};

  ForwardTables tables;
  std::vector<BandRun> runs;
  std::vector<int> camera_bands;

  /// `bands` are those in kWindowNm, by rising wavelength.
  static bool suits(const Model& model, std::span<const Band> bands);
};

WaterPlan plan_water(const Model& model, Solver solver, const TransportTable* table,
                     std::span<const Band> bands, std::span<const BandResponse> responses);

namespace water_fit {

enum Place : std::uint8_t { kWater, kLipid, kLevel, kTilt, kUnknowns };
/// The upper triangle of the normal matrix of the unknowns and the residual, and the rows' number.
inline constexpr int kSums = ((kUnknowns + 1) * (kUnknowns + 2) / 2) + 1;

template <class Real>
using Vector = std::array<Real, kUnknowns>;

/// Takes a step of Gauss-Newton under wide priors, and returns the posterior's variances.
template <class Real>
UNSCATTER_INLINE Vector<Real> step(const std::array<Real, kSums>& sums, Real variance,
                                   Vector<Real>& x) {
  constexpr Vector<float> kCentres = {0.6F, 0.2F, 0, 0};
  constexpr Vector<float> kDeviations = {0.4F, 0.4F, 0.1F, 0.02F};
  std::array<std::array<Real, kUnknowns + 1>, kUnknowns> a;
  UNSCATTER_UNROLL
  for (int i = 0, k = 0; i < kUnknowns; ++i) {
    UNSCATTER_UNROLL
    for (int j = i; j <= kUnknowns; ++j, ++k) {
      a[i][j] = sums[k] / variance;
      if (j < kUnknowns) {
        a[j][i] = a[i][j];
      }
    }
    const float precision = 1 / (kDeviations[i] * kDeviations[i]);
    a[i][i] = a[i][i] + precision;
    a[i][kUnknowns] = a[i][kUnknowns] + precision * (kCentres[i] - x[i]);
  }
  // Gauss-Jordan in place, which leaves the inverse and the step.
  UNSCATTER_UNROLL
  for (int p = 0; p < kUnknowns; ++p) {
    const Real inverse = 1.0F / a[p][p];
    a[p][p] = Real(1);
    for (Real& each : a[p]) {
      each = each * inverse;
    }
    UNSCATTER_UNROLL
    for (int i = 0; i < kUnknowns; ++i) {
      const Real factor = i == p ? Real(0) : std::exchange(a[i][p], Real(0));
      UNSCATTER_UNROLL
      for (int j = 0; j <= kUnknowns; ++j) {
        a[i][j] = a[i][j] - factor * a[p][j];
      }
    }
  }
  Vector<Real> variances;
  UNSCATTER_UNROLL
  for (int i = 0; i < kUnknowns; ++i) {
    x[i] = x[i] + a[i][kUnknowns];
    variances[i] = a[i][i];
  }
  x[kWater] = clamp(x[kWater], Real(0), Real(1));
  x[kLipid] = clamp(x[kLipid], Real(0), Real(1));
  return variances;
}

/// The fitted skin, with other water and lipid.
template <class Real>
struct Values {
  const Real* skin;
  Real water;
  Real lipid;

  UNSCATTER_INLINE Real operator()(Quantity quantity) const {
    if (quantity == Quantity::kWaterFraction) {
      return water;
    }
    return quantity == Quantity::kLipidFraction ? lipid : skin[index_of(quantity)];
  }
};

/// Adds one band's row to the sums.
template <class Real>
UNSCATTER_INLINE void add_row(const ForwardModel& model, int band, const Real* skin,
                              const Vector<Real>& x, Real measured, std::array<Real, kSums>& sums) {
  const Tissue<Real, Values<Real>> tissue(model.tissue, band, {skin, x[kWater], x[kLipid]});
  const Dual<Real, 3> solved = model.solver.reflectance(band, tissue.similarity());
  const float place = (2.0F * static_cast<float>(band) / static_cast<float>(model.bands - 1)) - 1;
  const Real gain = skin[index_of(Quantity::kGain)];
  const Real light = gain * (1.0F + x[kLevel] + place * x[kTilt]);
  std::array<Real, kUnknowns + 1> row = {
      Real(0), Real(0), gain * solved.value, place * gain * solved.value,
      measured - light * solved.value - skin[index_of(Quantity::kOffset)]};
  tissue.differentiate(solved.derivatives, [&](Quantity quantity, Real derivative) {
    row[kWater] = quantity == Quantity::kWaterFraction ? light * derivative : row[kWater];
    row[kLipid] = quantity == Quantity::kLipidFraction ? light * derivative : row[kLipid];
  });
  const Mask<Real> usable = is_finite(measured);
  UNSCATTER_UNROLL
  for (int i = 0, k = 0; i <= kUnknowns; ++i) {
    UNSCATTER_UNROLL
    for (int j = i; j <= kUnknowns; ++j, ++k) {
      sums[k] = sums[k] + select(usable, row[i] * row[j], Real(0));
    }
  }
  sums[kSums - 1] = sums[kSums - 1] + indicator<Real>(usable);
}

}  // namespace water_fit

/// Returns the maps in the order of their names. `skin` has every quantity's value, and `measured`
/// each run's reflectance. A peak's depth gives an absorption only relative to the scattering, so
/// the errors include that scattering's relative `scattering_error`.
template <class Real, class Team>
UNSCATTER_INLINE std::array<Real, 4> fit_water(Team team, const ForwardModel& model,
                                               const Real* skin, const TeamVector<Real>& measured,
                                               Real scattering_error) {
  using namespace water_fit;
  constexpr float kLeastVariance = 0.001F * 0.001F;
  constexpr float kLeastRows = 6;
  Vector<Real> x = {Real(0.6F), Real(0.2F), Real(0), Real(0)};
  Vector<Real> variances{};
  Real rows(0);
  UNSCATTER_ROLLED
  for (int round = 0; round < 3; ++round) {
    std::array<Real, kSums> sums{};
    for_each_element(team, model.bands,
                     [&](int band) { add_row(model, band, skin, x, measured[band], sums); });
    sums = team.total(sums);
    rows = sums[kSums - 1];
    // The first residual is that of the start, and says nothing of the noise.
    const Real noise =
        round == 0 ? Real(4 * kLeastVariance) : sums[kSums - 2] / max(rows - 4.0F, Real(1));
    variances = step(sums, noise + kLeastVariance, x);
  }
  const Mask<Real> found = !(rows < Real(kLeastRows)) && is_finite(skin[0]);
  const auto known = [&](Real value) { return select(found, value, Real(kNaN)); };
  const auto sd = [&](int which) {
    const Real scale = scattering_error * x[which];
    return known(sqrt(variances[which] + scale * scale));
  };
  return {known(x[kWater]), sd(kWater), known(x[kLipid]), sd(kLipid)};
}

}  // namespace unscatter::skin
