#include "core/skin/derived/indices.h"

#include <algorithm>
#include <cmath>
#include <valarray>

#include "core/optics/chromophores.h"
#include "core/optics/colour.h"

namespace unscatter::skin {
namespace {

/// A linear function of a spectrum, as its weight for each band. Sums and multiples of these are
/// again such functions, so the published recipes can be followed as if they were numbers.
using Linear = std::valarray<double>;

Linear at(std::span<const Band> bands, double nm) {
  const std::vector<double> weights = interpolation_weights(bands, nm);
  return {weights.data(), weights.size()};
}

/// The absorbance of 1 g/L over 1 cm.
double oxy(double nm) {
  return oxyhaemoglobin_absorption(nm) / std::numbers::ln10;
}

double deoxy(double nm) {
  return deoxyhaemoglobin_absorption(nm) / std::numbers::ln10;
}

/// The least-squares amounts of two shapes in `signal(nm)`, sampled every 2 nm.
template <class Signal>
std::array<Linear, 2> regress(int first_nm, int last_nm, double (*one)(double),
                              double (*other)(double), Signal signal) {
  double one_one = 0;
  double one_other = 0;
  double other_other = 0;
  Linear on_one(signal(first_nm).size());
  Linear on_other = on_one;
  for (int nm = first_nm; nm <= last_nm; nm += 2) {
    const Linear here = signal(nm);
    one_one += one(nm) * one(nm);
    one_other += one(nm) * other(nm);
    other_other += other(nm) * other(nm);
    on_one += one(nm) * here;
    on_other += other(nm) * here;
  }
  const double determinant = one_one * other_other - one_other * one_other;
  return {(other_other * on_one - one_other * on_other) / determinant,
          (one_one * on_other - one_other * on_one) / determinant};
}

double level(double /*nm*/) {
  return 1;
}

/// So that its amount is the absorbance's fall over 100 nm.
double falling(double nm) {
  return (665 - nm) / 100;
}

/// Stamatas and Kollias take a line through the red for melanin, and fit blood to what is left in
/// the green. The line is then drawn again without that deoxyhaemoglobin.
struct Stamatas {
  explicit Stamatas(std::span<const Band> given)
      : bands(given), blood{Linear(given.size()), Linear(given.size())} {
    draw_line();
  }

  void draw_line() {
    line = regress(630, 700, level, falling,
                   [&](double nm) -> Linear { return at(bands, nm) - deoxy(nm) * blood[1]; });
  }

  void correct() {
    blood = regress(560, 580, oxy, deoxy, [&](double nm) -> Linear {
      return at(bands, nm) - line[0] - falling(nm) * line[1];
    });
    draw_line();
  }

  std::span<const Band> bands;
  std::array<Linear, 2> blood;
  std::array<Linear, 2> line;
};

SaturationLine saturation_line(double nm, double isosbestic_nm) {
  const double contrast = deoxy(nm) - oxy(nm);
  return {.constant = static_cast<float>(deoxy(nm) / contrast),
          .slope = static_cast<float>(-deoxy(isosbestic_nm) / contrast)};
}

std::vector<Linear> colour_sums(std::span<const Band> bands) {
  std::vector<double> wavelengths(bands.size());
  std::ranges::transform(bands, wavelengths.begin(), &Band::nm);
  // Beyond these the eye sees under a per cent, and the spectrum is taken as level.
  const auto [shortest, longest] = std::ranges::minmax(wavelengths);
  std::vector<Linear> sums(3, Linear(shortest <= 420 && longest >= 680 ? 0 : kNaN, bands.size()));
  for (std::size_t band = 0; const Tristimulus& weight : tristimulus_weights(wavelengths)) {
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i][band] += weight[i];
    }
    ++band;
  }
  return sums;
}

}  // namespace

std::vector<double> interpolation_weights(std::span<const Band> bands, double wavelength_nm) {
  const Band* below = nullptr;
  const Band* above = nullptr;
  for (const Band& band : bands) {
    below = band.nm <= wavelength_nm && (below == nullptr || band.nm > below->nm) ? &band : below;
    above = band.nm >= wavelength_nm && (above == nullptr || band.nm < above->nm) ? &band : above;
  }
  const bool known = below != nullptr && above != nullptr && above->nm - below->nm <= 30;
  std::vector<double> weights(bands.size(), known ? 0 : kNaN);
  if (known) {
    const double share =
        above->nm > below->nm ? (wavelength_nm - below->nm) / (above->nm - below->nm) : 0;
    weights[below - bands.data()] += 1 - share;
    weights[above - bands.data()] += share;
  }
  return weights;
}

IndexPlan plan_indices(std::span<const Band> bands) {
  const auto l = [&](double nm) { return at(bands, nm); };
  std::vector<Linear> sums;
  sums.emplace_back(100.0 / 3 * (l(645) + l(650) + l(655) - l(695) - l(700) - l(705)));
  sums.emplace_back(100.0 * (l(560) + 1.5 * (l(543) + l(576)) - 2.0 * (l(510) + l(610))));

  Stamatas stamatas(bands);
  sums.push_back(stamatas.line[1]);
  // Each round leaves under half of the change, so forty reach the limit.
  for (const int rounds : {1, 40}) {
    for (int round = 0; round < rounds; ++round) {
      stamatas.correct();
    }
    sums.insert(sums.end(), {stamatas.line[1], stamatas.blood[0], stamatas.blood[1]});
  }
  sums.insert(sums.end(), {l(540), l(548), l(660), l(817)});
  std::ranges::copy(colour_sums(bands), std::back_inserter(sums));

  IndexPlan plan{
      .constants = {.saturations = {saturation_line(540, 548), saturation_line(660, 817)}},
      .weights = std::vector<IndexWeights>(bands.size())};
  for (int i = 0; i < kIndexSums; ++i) {
    const bool known = std::isfinite(sums[i].sum());
    plan.constants.starts[i] = known ? 0 : kNaN;
    for (std::size_t band = 0; known && band < bands.size(); ++band) {
      plan.weights[band][i] = static_cast<float>(sums[i][band]);
    }
  }
  plan.constants.starts[0] += 1.5F;  // Dawson's 100 x 0.015, which kept his subjects above zero.
  return plan;
}

}  // namespace unscatter::skin
