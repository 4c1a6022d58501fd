#include "core/optics/colour.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/optics/tabulated.h"

namespace unscatter {
namespace {

struct CieRow {
  double wavelength_nm;
  double x;
  double y;
  double z;
  double daylight;
};

constexpr auto kCie = std::to_array<CieRow>({
#include "core/optics/tables/cie.inc"
});

/// Adds `amount` of daylight of one wavelength.
void add_light(Tristimulus& colour, double wavelength_nm, double amount) {
  const double power = amount * interpolate(kCie, &CieRow::daylight, wavelength_nm);
  colour[0] += power * interpolate(kCie, &CieRow::x, wavelength_nm);
  colour[1] += power * interpolate(kCie, &CieRow::y, wavelength_nm);
  colour[2] += power * interpolate(kCie, &CieRow::z, wavelength_nm);
}

/// One primary, from its row of the matrix of IEC 61966-2-1.
float primary(const Tristimulus& colour, Tristimulus row) {
  constexpr Tristimulus kWhite{0.9505, 1, 1.089};
  std::ranges::transform(row, kWhite, row.begin(), std::multiplies());
  return static_cast<float>(std::inner_product(row.begin(), row.end(), colour.begin(), 0.0) /
                            (row[0] + row[1] + row[2]));
}

}  // namespace

std::vector<Tristimulus> tristimulus_weights(std::span<const double> wavelengths_nm) {
  std::vector<Tristimulus> weights(wavelengths_nm.size());
  if (weights.empty()) {
    return weights;
  }
  const auto wavelength_of = [&](std::size_t band) { return wavelengths_nm[band]; };
  std::vector<std::size_t> rising(weights.size());
  std::iota(rising.begin(), rising.end(), 0);
  std::ranges::sort(rising, {}, wavelength_of);

  Tristimulus white{};
  for (int nm = 380; nm <= 780; ++nm) {
    const auto next = std::ranges::lower_bound(rising, static_cast<double>(nm), {}, wavelength_of);
    const std::size_t above = next == rising.end() ? rising.back() : *next;
    const std::size_t below = next == rising.begin() ? above : *(next - 1);
    const double gap = wavelength_of(above) - wavelength_of(below);
    const double share = gap > 0 ? (nm - wavelength_of(below)) / gap : 1;
    add_light(weights[above], nm, share);
    add_light(weights[below], nm, 1 - share);
    add_light(white, nm, 1);
  }
  for (Tristimulus& weight : weights) {
    std::ranges::transform(weight, white, weight.begin(), std::divides());
  }
  return weights;
}

std::vector<LinearRgb> colour_weights(std::span<const double> wavelengths_nm) {
  std::vector<LinearRgb> weights;
  for (const Tristimulus& weight : tristimulus_weights(wavelengths_nm)) {
    weights.push_back({.red = primary(weight, {3.2406, -1.5372, -0.4986}),
                       .green = primary(weight, {-0.9689, 1.8758, 0.0415}),
                       .blue = primary(weight, {0.0557, -0.2040, 1.0570})});
  }
  return weights;
}

}  // namespace unscatter
