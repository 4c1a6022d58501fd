#pragma once
// A white reference from raw lines that may show a panel.

#include <span>
#include <vector>

#include "core/imaging/uncalibrated.h"

namespace unscatter {

struct PanelWhite {
  std::vector<float> samples;  ///< BIL. NaN beside the panel, and +infinity where it saturated.
  int first_pixel;
  int last_pixel;
};

/// Averages `lines` without the panel's edges and dirt. `after` is the first line past them. Throws
/// InvalidInput, with a clause such as "are saturated", if they show no panel.
PanelWhite white_from_panel(const UncalibratedCamera& camera, std::span<const LineView> lines,
                            const LineView& after);

}  // namespace unscatter
