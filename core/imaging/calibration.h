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

  [[nodiscard]] bool dead() const { return std::isnan(gain); }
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

/// A sample is dead where the white is not above the dark, is saturated or is not a number. The
/// references may have any type and layout. Throws InvalidInput if they have another shape than
/// the camera's, or leave no sample alive.
Calibration make_calibration(const LineFormat& camera, float saturation_level,
                             const References& references);

/// Reads reflectance from a raw line.
struct CalibratedLine {
  LineView raw;
  const SampleCalibration* calibration;  ///< Null if the samples are reflectance already.
  float saturation_level;

  /// +infinity for a saturated sample, and NaN for one that is dead or has dropped out: it is
  /// exactly zero, or further below the dark than noise could take it.
  [[nodiscard]] UNSCATTER_INLINE float operator()(int pixel, int band) const {
    const float count = raw(pixel, band);
    const SampleCalibration response = calibration != nullptr
                                           ? calibration[raw.format.position(pixel, band)]
                                           : SampleCalibration{};
    const float reflectance = (count - response.dark) * response.gain;
    if (count == 0 || reflectance < -0.1F) {
      return kNaN;
    }
    return count >= saturation_level ? kInfinity : reflectance;
  }
};

}  // namespace unscatter
