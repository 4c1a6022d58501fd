#pragma once

namespace unscatter::skin {

/// Absorption in 1/cm, as functions of the wavelength in nm.
struct Absorbers {
  double (*oxygenated)(double nm);  ///< Of 1 g/L of haemoglobin.
  double (*deoxygenated)(double nm);
  double (*water)(double nm);
  double (*fat)(double nm);
};

Absorbers absorbers_of_the_fit();

/// Water and fat from other sources than the fit's, and the blood too if `other_blood`. The two
/// tables of blood disagree on what is fully oxygenated, so then the truth itself is on another
/// scale.
Absorbers other_absorbers(bool other_blood);

}  // namespace unscatter::skin
