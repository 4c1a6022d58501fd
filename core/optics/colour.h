#pragma once

#include <span>
#include <vector>

namespace unscatter {

/// Light in the sRGB primaries, before the transfer curve. White is (1, 1, 1).
struct LinearRgb {
  float red = 0;
  float green = 0;
  float blue = 0;
};

/// What each band's reflectance adds to the colour of a surface in daylight (D65), for the CIE 1931
/// observer. Wavelengths may come in any order. The spectrum is taken as linear between bands, and
/// as level beyond the outermost, so a flat spectrum is always grey.
std::vector<LinearRgb> colour_weights(std::span<const double> wavelengths_nm);

}  // namespace unscatter
