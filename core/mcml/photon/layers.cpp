#include "core/mcml/photon/layers.h"

#include <fmt/format.h>

namespace unscatter::mcml {

void check_index(std::string_view name, double refractive_index) {
  check_within(name, refractive_index, {.low = 0.1, .high = 10});
}

void check(const Layer& layer, bool is_last) {
  constexpr Interval kCoefficient{.low = 0, .high = 1e12};
  check_index("n", layer.refractive_index);
  check_within("mua_per_cm", layer.mua_per_cm, kCoefficient);
  check_within("mus_per_cm", layer.mus_per_cm, kCoefficient);
  check_within("g", layer.anisotropy, {.low = -1, .high = 1});
  if (layer.thickness_cm != HUGE_VAL) {
    check_within("thickness_cm", layer.thickness_cm, kLengthCm);
  } else if (!is_last) {
    throw InvalidInput("thickness_cm is infinite; expected that only in the last layer");
  }
  if (layer.phase) {
    in_context("phase", [&] { check(*layer.phase); });
  }
}

void check_aperture(const std::optional<double>& aperture, double refractive_index) {
  if (aperture) {
    check_within("numerical_aperture", *aperture, {.low = 1e-3, .high = refractive_index});
  }
}

void check_count(std::string_view name, std::uint64_t count, std::uint64_t most) {
  if (count < 1 || count > most) {
    throw InvalidInput(fmt::format("{} is {}; expected 1 to {}", name, count, most));
  }
}

double Slab::thickness_cm() const {
  double sum = 0;
  for (const Layer& layer : layers) {
    sum += layer.thickness_cm;
  }
  return sum;
}

double Slab::scattering_depth() const {
  double depth = 0;
  for (const Layer& layer : layers) {
    depth += layer.mus_per_cm > 0 ? layer.reduced_scattering() * layer.thickness_cm : 0;
  }
  return depth;
}

double Slab::absorption_depth() const {
  double depth = 0;
  for (const Layer& layer : layers) {
    depth += layer.mua_per_cm > 0 ? layer.mua_per_cm * layer.thickness_cm : 0;
  }
  return depth;
}

Place Slab::place_at(double depth_cm) const {
  // So that 0.3 lies on the boundary under layers of 0.1 and 0.2.
  const double rounding = 1e-12 * depth_cm;
  int layer = 0;
  for (; layer + 1 < size() && depth_cm + rounding >= layers[layer].thickness_cm; ++layer) {
    depth_cm -= layers[layer].thickness_cm;
  }
  return {.layer = layer, .depth_cm = std::clamp(depth_cm, 0.0, layers[layer].thickness_cm)};
}

}  // namespace unscatter::mcml
