#include "core/droplets/mie/theory.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/droplets/mie/sphere.h"

namespace unscatter::droplets {
namespace {

constexpr double kMaxRadii = 1e6;
constexpr double kMaxEntries = 1e8;

void check_colour(const ColourTheory& colour, const RadiusGrid& radii) {
  check_wavelength(colour.wavelength_nm);
  check_index(colour.scatterer.index);
  check_angles(colour.angles_deg);
  if (colour.angles_deg.size() < kLeastAngles) {
    throw InvalidInput(fmt::format("there are {} angles; expected at least {}",
                                   colour.angles_deg.size(), kLeastAngles));
  }
  check(radii, colour.wavelength_nm, colour.angles_deg.size());

  const auto& [reach, weights] = colour.response;
  if (weights.empty()) {
    return;
  }
  if (weights.size() != (2 * reach + 1) * colour.angles_deg.size()) {
    throw InvalidInput(
        fmt::format("sensor_weight has {} values; expected one for each of {} angles",
                    weights.size(), colour.angles_deg.size()));
  }
  for (const float weight : weights) {
    check_within("sensor_weight", weight, {.low = 0, .high = 1e30});
  }
  if (std::ranges::max(weights) < 1e-30F) {
    throw InvalidInput("sensor_weight is 0 at every angle; expected some above 0");
  }
}

}  // namespace

void check(const RadiusGrid& radii, double wavelength_nm, std::size_t angles) {
  const bool rises = radii.step_nm > 0 && radii.min_nm + 2 * radii.step_nm <= radii.max_nm;
  if (!rises) {
    throw InvalidInput(fmt::format(
        "radius_nm is {:g}:{:g}:{:g}; expected MIN:MAX:STEP, rising by at least two steps",
        radii.min_nm, radii.max_nm, radii.step_nm));
  }
  const double nm_per_size = 1 / size_parameter(1, wavelength_nm);
  if (!kTableSizes.contains(radii.min_nm / nm_per_size) ||
      !kTableSizes.contains(radii.max_nm / nm_per_size)) {
    throw InvalidInput(fmt::format(
        "the table's radii are {:g} to {:g} nm; at {:g} nm its limits are {:.0f} and {:.0f} nm",
        radii.min_nm, radii.max_nm, wavelength_nm, std::ceil(kTableSizes.low * nm_per_size),
        std::floor(kTableSizes.high * nm_per_size)));
  }
  const double count = std::floor((radii.max_nm - radii.min_nm) / radii.step_nm) + 1;
  if (count > kMaxRadii || count * static_cast<double>(angles) > kMaxEntries) {
    throw InvalidInput(
        fmt::format("the table has {:g} radii x {} angles; the limits are {:g} radii and {:g} "
                    "entries. Take a narrower range or a longer step",
                    count, angles, kMaxRadii, kMaxEntries));
  }
}

void check(const Theory& theory) {
  if (theory.colours.empty() || theory.colours.size() > kMaxColours) {
    throw InvalidInput(fmt::format("there are {} colours; expected 1 or 2", theory.colours.size()));
  }
  for (int number = 1; const ColourTheory& colour : theory.colours) {
    in_context(fmt::format("colour {}", number++), [&] { check_colour(colour, theory.radii); });
  }
}

}  // namespace unscatter::droplets
