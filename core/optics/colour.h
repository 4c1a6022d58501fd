#pragma once

#include <array>
#include <span>
#include <vector>

namespace unscatter {

/// Light in the sRGB primaries, before the transfer curve. White is (1, 1, 1).
struct LinearRgb {
  float red = 0;
  float green = 0;
  float blue = 0;
};

/// CIE X, Y and Z, each over that of white.
using Tristimulus = std::array<double, 3>;

/// What each band's reflectance adds to the colour of a surface in daylight (D65), for the CIE 1931
/// observer. Wavelengths may come in any order. The spectrum is taken as linear between bands, and
/// as level beyond the outermost, so a flat spectrum is always grey.
std::vector<Tristimulus> tristimulus_weights(std::span<const double> wavelengths_nm);
std::vector<LinearRgb> colour_weights(std::span<const double> wavelengths_nm);

}  // namespace unscatter
