#pragma once
// A white reference from raw lines that may show a panel.

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/line.h"

namespace unscatter::skin {

/// What is known of a camera before it has a white.
struct UncalibratedCamera {
  LineFormat format;
  float saturation_level;
  std::vector<double> wavelengths_nm;
  std::vector<int> window;   ///< The bands of the fit, by rising wavelength.
  std::vector<float> dark;   ///< BIL.
  double panel_reflectance;  ///< Its mean over the bands.

  /// For each pixel, the counts above the dark in some of the shorter bands, where skin is darkest.
  [[nodiscard]] std::vector<float> brightness(const LineView& line) const;
  /// The same in some of the longer bands.
  [[nodiscard]] std::vector<float> red_brightness(const LineView& line) const;
  /// True if the second brightness would be more than all the light, were the first the panel's.
  [[nodiscard]] bool is_outshone(float white, float other) const;
};

/// The brightness of a line's bright part, which a panel sets if it covers a sixth of the line.
float bright_level(std::vector<float> brightness);

struct PanelWhite {
  std::vector<float> samples;  ///< BIL. NaN beside the panel, and +infinity where it saturated.
  int first_pixel;
  int last_pixel;
};

/// Averages `lines` without the panel's edges and dirt. `after` is the first line past them. Throws
/// InvalidInput, with a clause such as "are saturated", if they show no panel.
PanelWhite white_from_panel(const UncalibratedCamera& camera, std::span<const LineView> lines,
                            const LineView& after);

}  // namespace unscatter::skin
