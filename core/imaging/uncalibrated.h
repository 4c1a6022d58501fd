#pragma once
// What can be read off raw lines before there is a white.

#include <span>
#include <vector>

#include "core/imaging/line.h"
#include "core/numerics/quantile.h"

namespace unscatter {

/// Light at 540, 578 and 616 nm: haemoglobin's two peaks, and just past them. NaN where unknown.
struct BloodBands {
  float green;
  float yellow;
  float red;

  [[nodiscard]] BloodBands over(const BloodBands& other) const;
  /// How far the logarithm of the middle lies under that of the two sides. A halogen lamp and a
  /// sensor bulge a little, and skin sags by a tenth or more even if it is dark.
  [[nodiscard]] float sag() const;
  [[nodiscard]] bool shows_blood() const { return sag() > 0.05F && red > 1.2F * yellow; }
};

struct UncalibratedCamera {
  LineFormat format;
  float saturation_level;
  std::vector<double> wavelengths_nm;
  std::vector<int> window;   ///< The bands of the fit, by rising wavelength.
  std::vector<float> dark;   ///< BIL.
  double panel_reflectance;  ///< Its mean over the bands.

  /// For each pixel, the counts above the dark in up to 32 of these bands.
  [[nodiscard]] std::vector<float> brightness(const LineView& line,
                                              std::span<const int> bands) const;
  /// The brightness in the window's shortest third, where skin is darkest, and in its longest.
  [[nodiscard]] std::vector<float> blue_brightness(const LineView& line) const;
  [[nodiscard]] std::vector<float> red_brightness(const LineView& line) const;

  /// The median count above the dark from one pixel to another, or +infinity if that is saturated.
  [[nodiscard]] float typical_light(const LineView& line, int band, int first, int last) const;
  [[nodiscard]] BloodBands blood_bands(const LineView& line, int first, int last) const;

  /// True if `other` would be a reflectance well above 1, were `white` the panel's brightness.
  [[nodiscard]] bool is_outshone(float white, float other) const {
    return panel_reflectance * other > 1.1 * white;
  }
};

/// The brightness of a line's bright part, which a panel sets if it covers a sixth of the line.
inline float bright_level(std::vector<float> brightness) {
  return quantile(std::move(brightness), 0.85);
}

}  // namespace unscatter
