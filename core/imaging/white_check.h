// What a white reference shows of the camera and its lamp.
#pragma once

#include <span>
#include <string>

#include "core/imaging/calibration.h"

namespace unscatter {

/// A white above this holds counts.
inline constexpr float kLargestReflectance = 2;

/// The count at which the sensor clipped this white, or +infinity if it shows no clipping.
float clipping_level(const LineView& white);
/// The same from each sample's extremes over the white's lines, which show more than their mean.
float clipping_level(const LineView& lowest, const LineView& highest);
std::string clipping_note(float level);

struct WhiteCheck {
  float saturation_level;  ///< The one that was given, or the lower one that the white shows.
  std::vector<std::string> notes;
};

/// The references have the camera's shape. `window` holds the bands of the fit.
WhiteCheck check_white(const References& references, float saturation_level,
                       std::span<const int> window, std::span<const double> wavelengths_nm);

/// Checks the white, and calibrates at the level that it shows. Throws InvalidInput.
std::pair<Calibration, WhiteCheck> calibrate(const LineFormat& camera, const References& references,
                                             float saturation_level, std::span<const int> window,
                                             std::span<const double> wavelengths_nm);

}  // namespace unscatter
