#include "core/imaging/calibration.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>

#include <fmt/format.h>

#include "core/base/check.h"

namespace unscatter {
namespace {

void check_shape(std::string_view name, const LineFormat& reference, const LineFormat& camera) {
  if (reference.pixels != camera.pixels || reference.bands != camera.bands) {
    throw InvalidInput(fmt::format(
        "the {} reference has {} pixels x {} bands; expected the camera's {} pixels x {} bands",
        name, reference.pixels, reference.bands, camera.pixels, camera.bands));
  }
}

std::vector<double> panel_by_band(std::span<const double> given, int bands) {
  if (given.size() > 1 && std::ssize(given) != bands) {
    throw InvalidInput(
        fmt::format("panel_reflectance has {} values; expected 1, or {}: one for each band",
                    given.size(), bands));
  }
  for (const double value : given) {
    // A reflectance factor can pass 1 a little. Much more is a percentage.
    const bool plausible = value > 0 && value <= 1.5;
    if (!plausible) {
      throw InvalidInput(fmt::format(
          "panel_reflectance is {}; expected a fraction above 0 and at most 1.5", value));
    }
  }
  std::vector<double> result(given.begin(), given.end());
  result.resize(bands, given.empty() ? 1 : given[0]);
  return result;
}

}  // namespace

std::vector<double> check_without_white(const LineFormat& camera, const References& references) {
  if (references.dark) {
    check_shape("dark", references.dark->format, camera);
  }
  check_within("exposure_ratio", references.exposure_ratio, {.low = 1e-3, .high = 1e3});
  return panel_by_band(references.panel_reflectance, camera.bands);
}

std::vector<double> check_references(const LineFormat& camera, const References& references) {
  check_shape("white", references.white.format, camera);
  return check_without_white(camera, references);
}

Calibration make_calibration(const LineFormat& camera, float saturation_level,
                             const References& references) {
  const std::vector<double> panel = check_references(camera, references);

  Calibration calibration(camera.samples());
  for (int band = 0; band < camera.bands; ++band) {
    for (int pixel = 0; pixel < camera.pixels; ++pixel) {
      calibration[camera.position(pixel, band)] = SampleCalibration::between(
          references.dark ? (*references.dark)(pixel, band) : 0, references.white(pixel, band),
          saturation_level, static_cast<float>(panel[band] / references.exposure_ratio));
    }
  }
  if (std::ranges::all_of(calibration, &SampleCalibration::dead)) {
    if (references.white(0, 0) >= saturation_level) {
      throw InvalidInput(
          fmt::format("the white reference is saturated; expected it below the saturation level "
                      "{}. Is that level right?",
                      saturation_level));
    }
    throw InvalidInput(fmt::format(
        "the white reference is nowhere above the dark and below the saturation level {}: its "
        "first sample is {}, over a dark of {}. Are the two swapped?",
        saturation_level, references.white(0, 0), calibration[0].dark));
  }
  return calibration;
}

}  // namespace unscatter
