#include "cli/bench/band_shape.h"

#include <cmath>
#include <valarray>
#include <vector>

#include "core/optics/chromophores.h"

namespace unscatter::cli {

double saturation_by_band_shape(std::span<const double> wavelengths_nm,
                                std::span<const double> reflectance) {
  using Curve = std::valarray<double>;
  std::vector<double> inside_nm;
  std::vector<double> inside;
  for (std::size_t band = 0; band < wavelengths_nm.size(); ++band) {
    if (wavelengths_nm[band] >= 520 && wavelengths_nm[band] <= 590) {
      inside_nm.push_back(wavelengths_nm[band]);
      inside.push_back(-std::log(reflectance[band]));
    }
  }
  const Curve nm(inside_nm.data(), inside_nm.size());
  const auto centred = [](const Curve& curve) -> Curve {
    return curve - curve.sum() / static_cast<double>(curve.size());
  };
  const auto dot = [](const Curve& a, const Curve& b) { return Curve(a * b).sum(); };
  const auto without_line = [&, x = centred(nm)](const Curve& curve) -> Curve {
    return centred(curve) - x * (dot(x, curve) / dot(x, x));
  };
  const Curve measured = without_line(Curve(inside.data(), inside.size()));

  double best = 0;
  double best_match = -HUGE_VAL;
  for (int quarters = -4; quarters <= 12; ++quarters) {
    const Curve shifted = nm + quarters / 4.0;
    const Curve oxygenated = shifted.apply(oxyhaemoglobin_absorption);
    const Curve deoxygenated = shifted.apply(deoxyhaemoglobin_absorption);
    for (int points = 0; points <= 100; ++points) {
      const Curve blood = 1.5 * (1.0 * points * oxygenated + (100.0 - points) * deoxygenated);
      const Curve shape = without_line(std::sqrt(1.0 - std::exp(-0.003 * blood)));
      if (const double match = dot(shape, measured) / std::sqrt(dot(shape, shape));
          match > best_match) {
        best_match = match;
        best = points / 100.0;
      }
    }
  }
  return best;
}

}  // namespace unscatter::cli
