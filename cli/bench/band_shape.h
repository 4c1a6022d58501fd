#pragma once

#include <span>

namespace unscatter::cli {

/// The saturation that the shape of haemoglobin's band alone suggests, as a check on the fit that
/// uses no model of light in skin.
///
/// From 520 to 590 nm, -ln R is fitted with a straight line plus the root of what blood absorbs in
/// vessels of 15 micrometres, over the saturation and a shift of the wavelengths by -1 to 3 nm.
double saturation_by_band_shape(std::span<const double> wavelengths_nm,
                                std::span<const double> reflectance);

}  // namespace unscatter::cli
