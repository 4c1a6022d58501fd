// From a camera's counts to reflectance: (raw - dark) / (white - dark) x the panel's reflectance.
#pragma once

#include <optional>
#include <vector>

#include "core/imaging/line.h"

namespace unscatter {

/// The calibration of one sample of a line.
struct alignas(8) SampleCalibration {
  float dark = 0;
  float gain = 1;  ///< NaN for a dead sample.

  /// A sample is dead where the white is not above the dark, is saturated or is not a number.
  static SampleCalibration between(float dark, float white, float saturation_level, float panel) {
    const float gain = panel / (white - dark);
    const bool alive = white < saturation_level && gain > 0 && std::isfinite(gain);
    return {.dark = dark, .gain = alive ? gain : kNaN};
  }

  [[nodiscard]] bool dead() const { return std::isnan(gain); }

  /// +infinity for a saturated sample, and NaN for one that is dead or has dropped out: it is
  /// exactly zero, or further below the dark than noise could take it.
  [[nodiscard]] UNSCATTER_INLINE float reflectance(float count, float saturation_level) const {
    const float value = (count - dark) * gain;
    if (count == 0 || value < -0.1F) {
      return kNaN;
    }
    return count >= saturation_level ? kInfinity : value;
  }
};

/// One SampleCalibration for each sample, in the layout of the camera's lines.
using Calibration = std::vector<SampleCalibration>;

struct References {
  LineView white;
  std::optional<LineView> dark;
  std::vector<double> panel_reflectance;  ///< None for 1, one for all bands, or one for each.
  double exposure_ratio = 1;              ///< The lines' exposure over the white's.
};

/// Checks all but the white, and returns the panel's reflectance in each band. Throws InvalidInput.
std::vector<double> check_without_white(const LineFormat& camera, const References& references);

/// The same for all of them.
std::vector<double> check_references(const LineFormat& camera, const References& references);

/// The references may have any type and layout. Throws InvalidInput if they have another shape than
/// the camera's, or leave no sample alive.
Calibration make_calibration(const LineFormat& camera, float saturation_level,
                             const References& references);

/// Reads reflectance from a raw line.
struct CalibratedLine {
  LineView raw;
  const SampleCalibration* calibration;  ///< Null if the samples are reflectance already.
  float saturation_level;

  [[nodiscard]] UNSCATTER_INLINE float operator()(int pixel, int band) const {
    const SampleCalibration response = calibration != nullptr
                                           ? calibration[raw.format.position(pixel, band)]
                                           : SampleCalibration{};
    return response.reflectance(raw(pixel, band), saturation_level);
  }
};

/// Floats in BIL that are reflectance already.
inline CalibratedLine reflectance_in(const float* values, int pixels, int bands) {
  return {.raw = {.format = {.pixels = pixels, .bands = bands}, .data = values},
          .calibration = nullptr,
          .saturation_level = kInfinity};
}

}  // namespace unscatter
