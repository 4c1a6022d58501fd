// A measured spectrum as the rows of a fit. A saturated band's reflectance is +infinity, and a dead
// one's is NaN.
#pragma once

#include "core/imaging/response_matrix.h"
#include "core/numerics/team_matrix.h"

namespace unscatter::skin {

/// What is read off a spectrum without a model.
template <class Real>
struct BandCounts {
  Real usable;
  Real saturated;
  Real signal;  ///< The root mean square of the usable bands.
  /// The variance of the noise, from second differences. It is too high where bands lie far apart.
  Real roughness;
};

/// The bands are in the order of their wavelengths.
template <class Real, class Team>
UNSCATTER_INLINE BandCounts<Real> count_bands(Team team, const Real* spectrum, int bands) {
  enum Sum : std::uint8_t { kUsable, kSaturated, kPower, kBends, kTriples, kSums };
  std::array<Real, kSums> sums{};
  share_out(team, bands, [&](int band) {
    const Real own = spectrum[band];
    const Mask<Real> usable = is_finite(own);
    const Real bend = band > 0 && band + 1 < bands
                          ? spectrum[band - 1] - 2.0F * own + spectrum[band + 1]
                          : Real(kNaN);
    sums = {sums[kUsable] + indicator<Real>(usable),
            sums[kSaturated] + indicator<Real>(!usable && Real(0) < own),
            sums[kPower] + select(usable, own * own, Real(0)),
            sums[kBends] + select(is_finite(bend), bend * bend, Real(0)),
            sums[kTriples] + indicator<Real>(is_finite(bend))};
  });
  sums = team.total(sums);
  return {.usable = sums[kUsable],
          .saturated = sums[kSaturated],
          .signal = sqrt(sums[kPower] / sums[kUsable]),
          .roughness = sums[kBends] / (6.0F * max(sums[kTriples], Real(1)))};
}

/// Neighbouring bands that are fitted as their weighted mean.
struct alignas(16) MergedBand {
  BandRun run;
  float centre;  ///< The weighted mean of their numbers within the run.
  /// The model's error averages out over wavelengths, however many bands those hold. This is its
  /// variance here, over that for 10 nm.
  float error_share;
};

template <class Real>
struct MergedValue {
  Real reflectance;
  Real noise;  ///< Its variance, over that of a band of weight 1. Infinite if there is no value.
};

/// Where bands are missing, the others' straight line stands in for them.
template <class Real>
UNSCATTER_INLINE MergedValue<Real> merge(const MergedBand& merged, const Real* spectrum,
                                         const float* weights) {
  Real total(0);
  Real place(0);
  Real spread(0);
  Real mean(0);
  Real trend(0);
  for (int i = 0; i < merged.run.count; ++i) {
    const Mask<Real> usable = is_finite(spectrum[merged.run.first + i]);
    const Real weight = select(usable, Real(weights[merged.run.first + i]), Real(0));
    const Real weighted = select(usable, weight * spectrum[merged.run.first + i], Real(0));
    const float x = static_cast<float>(i) - merged.centre;
    total = total + weight;
    place = place + weight * x;
    spread = spread + weight * (x * x);
    mean = mean + weighted;
    trend = trend + weighted * x;
  }
  const Real off_centre = place / total;
  const Real variation = spread - place * off_centre;
  const Mask<Real> centred = abs(off_centre) < Real(0.01F);
  const Real lever = select(centred, Real(0), off_centre / variation);
  const Mask<Real> known = centred || 1e-3F * spread < variation;
  return {.reflectance = select(known, mean / total - lever * (trend - mean * off_centre), Real(0)),
          .noise = select(known, 1.0F / total + lever * off_centre, Real(kInfinity))};
}

}  // namespace unscatter::skin
