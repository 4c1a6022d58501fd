// The classical estimators that have a closed form. docs/spectra.md gives their definitions.
//
// Each is a short formula in a few weighted sums over the bands, of the reflectance or of the
// absorbance -log10 R. indices.cpp works the weights out for a camera's wavelengths.
#pragma once

#include <numbers>
#include <string_view>

#include "core/imaging/band.h"
#include "core/numerics/real.h"

namespace unscatter::skin {

inline constexpr auto kIndexNames = std::to_array<std::string_view>(
    {"dawson_melanin", "dawson_erythema", "kollias_slope", "stamatas_melanin", "stamatas_oxy",
     "stamatas_deoxy", "stamatas_melanin_iterated", "stamatas_oxy_iterated",
     "stamatas_deoxy_iterated", "dawson_erythema_corrected", "saturation_540_548",
     "saturation_660_817", "cie_l", "cie_a", "cie_b", "ita_degrees"});
inline constexpr int kIndices = kIndexNames.size();

/// The first sums are of absorbance, and are the first indices themselves.
enum IndexSum : std::uint8_t {
  kAbsorbanceSums = 9,
  kAt540 = kAbsorbanceSums,
  kAt548,
  kAt660,
  kAt817,
  kX,
  kY,
  kZ,
  kIndexSums
};

using IndexWeights = std::array<float, kIndexSums>;

/// saturation = constant + slope R(isosbestic) / R(other)
struct SaturationLine {
  float constant;
  float slope;
};

struct IndexConstants {
  IndexWeights starts;  ///< NaN for a sum whose wavelengths the camera lacks.
  std::array<SaturationLine, 2> saturations;
};

struct IndexTables {
  IndexConstants constants;
  const IndexWeights* weights;  ///< For each band.
};

struct IndexPlan {
  IndexConstants constants{};
  std::vector<IndexWeights> weights;
};

IndexPlan plan_indices(std::span<const Band> bands);

/// CIE's compression of a tristimulus value over white's.
template <class Real>
UNSCATTER_INLINE Real lab_curve(Real share) {
  const Real root = exp(log2(max(share, Real(1e-6F))) * (std::numbers::ln2_v<float> / 3));
  return select(Real(216.0F / 24389) < share, root, share * (841.0F / 108) + 4.0F / 29);
}

/// In the order of kIndexNames. An index is NaN if it needs a band that is unusable.
template <class Real, class Team, class Reflectance>
UNSCATTER_INLINE std::array<Real, kIndices> indices_of(Team team, const IndexTables& tables,
                                                       int bands, Reflectance reflectance) {
  std::array<Real, kIndexSums> sums;
  UNSCATTER_UNROLL
  for (int i = 0; i < kIndexSums; ++i) {
    sums[i] = Real(team.rank() == 0 ? tables.constants.starts[i] : 0);
  }
  for (int band = team.rank(); band < bands; band += team.size()) {
    const Real raw = reflectance(band);
    const Real value = select(is_finite(raw), raw, Real(kNaN));
    const Real absorbance = select(
        Real(0) < value, log2(value) * -static_cast<float>(std::numbers::ln2 / std::numbers::ln10),
        Real(kNaN));
    UNSCATTER_UNROLL
    for (int i = 0; i < kIndexSums; ++i) {
      if (const float weight = tables.weights[band][i]; weight != 0) {
        sums[i] = sums[i] + weight * (i < kAbsorbanceSums ? absorbance : value);
      }
    }
  }

  sums = team.total(sums);
  const auto saturation = [&](int pair, Real other, Real isosbestic) {
    const SaturationLine line = tables.constants.saturations[pair];
    return select(Real(0) < other, line.constant + line.slope * isosbestic / other, Real(kNaN));
  };
  const Real lightness = 116.0F * lab_curve(sums[kY]) - 16.0F;
  const Real yellowness = 200.0F * (lab_curve(sums[kY]) - lab_curve(sums[kZ]));
  const Real tangent = (lightness - 50.0F) / yellowness;
  return {sums[0],
          sums[1],
          sums[2],
          sums[3],
          sums[4],
          sums[5],
          sums[6],
          sums[7],
          sums[8],
          sums[1] * (1.0F + 0.04F * sums[0]),
          saturation(0, sums[kAt540], sums[kAt548]),
          saturation(1, sums[kAt660], sums[kAt817]),
          lightness,
          500.0F * (lab_curve(sums[kX]) - lab_curve(sums[kY])),
          yellowness,
          select(is_finite(tangent), atan(tangent) * (180 * std::numbers::inv_pi_v<float>),
                 Real(kNaN))};
}

/// The weights that interpolate a spectrum linearly at one wavelength. They are NaN if that lies
/// outside the bands, or in a gap of more than 30 nm.
std::vector<double> interpolation_weights(std::span<const Band> bands, double wavelength_nm);

}  // namespace unscatter::skin
