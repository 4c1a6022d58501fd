// Absorption spectra of what colours tissue. Each function takes a wavelength inside the range of
// its table, which covers at least 380 to 1000 nm, and throws std::out_of_range otherwise.
#pragma once

namespace unscatter {

/// Absorption, in 1/cm, of 1 g/L of haemoglobin.
double oxyhaemoglobin_absorption(double wavelength_nm);
double deoxyhaemoglobin_absorption(double wavelength_nm);

/// Absorption, in 1/cm, of pure water.
double water_absorption(double wavelength_nm);

}  // namespace unscatter
