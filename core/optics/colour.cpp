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

/// Adds `amount` of daylight of one wavelength, by the matrix of IEC 61966-2-1.
void add_light(LinearRgb& colour, double wavelength_nm, double amount) {
  const double power = amount * interpolate(kCie, &CieRow::daylight, wavelength_nm);
  const double x = power * interpolate(kCie, &CieRow::x, wavelength_nm);
  const double y = power * interpolate(kCie, &CieRow::y, wavelength_nm);
  const double z = power * interpolate(kCie, &CieRow::z, wavelength_nm);
  colour.red += static_cast<float>(3.2406 * x - 1.5372 * y - 0.4986 * z);
  colour.green += static_cast<float>(-0.9689 * x + 1.8758 * y + 0.0415 * z);
  colour.blue += static_cast<float>(0.0557 * x - 0.2040 * y + 1.0570 * z);
}

}  // namespace

std::vector<LinearRgb> colour_weights(std::span<const double> wavelengths_nm) {
  std::vector<LinearRgb> weights(wavelengths_nm.size());
  if (weights.empty()) {
    return weights;
  }
  const auto wavelength_of = [&](std::size_t band) { return wavelengths_nm[band]; };
  std::vector<std::size_t> rising(weights.size());
  std::iota(rising.begin(), rising.end(), 0);
  std::ranges::sort(rising, {}, wavelength_of);

  LinearRgb white;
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
  for (LinearRgb& weight : weights) {
    weight = {.red = weight.red / white.red,
              .green = weight.green / white.green,
              .blue = weight.blue / white.blue};
  }
  return weights;
}

}  // namespace unscatter
