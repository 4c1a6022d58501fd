// Absorption spectra of what colours tissue. Each function takes a wavelength inside the range of
// its table, which covers at least 380 to 1000 nm, and throws std::out_of_range otherwise.
#pragma once

#include <numbers>

namespace unscatter {

/// Absorption, in 1/cm, of 1 g/L of haemoglobin.
double oxyhaemoglobin_absorption(double wavelength_nm);
double deoxyhaemoglobin_absorption(double wavelength_nm);

/// Absorption, in 1/cm, of pure water.
double water_absorption(double wavelength_nm);

/// Absorption, in 1/cm, of pure fat. It was measured from 450 nm up, and is taken as level below.
double lipid_absorption(double wavelength_nm);

/// Absorption, in 1/cm, of 1 micromole of bilirubin in a litre of chloroform.
double bilirubin_absorption(double wavelength_nm);

/// The same in tissue, where it is bound to albumin and absorbs further to the red.
double bound_bilirubin_absorption(double wavelength_nm);

/// The same for beta-carotene in tissue.
double carotene_absorption(double wavelength_nm);

/// From a decadic molar extinction to the absorption of 1 micromole in a litre.
inline constexpr double kMolarToMicromolar = 1e-6 * std::numbers::ln10;

}  // namespace unscatter
