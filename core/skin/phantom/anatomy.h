// Synthetic skin of four layers. It departs from the fit's model as real skin does, and shares no
// code with it.
#pragma once

#include <array>

#include "core/skin/model/quantity.h"
#include "core/skin/phantom/absorbers.h"
#include "core/skin/phantom/eigenmodes.h"

namespace unscatter::skin {

/// All of a person's skin but its four maps. The defaults are the fit's own standard skin.
///
/// Of those maps, melanin is the epidermis's optical depth over 0.01 cm, and scattering is the
/// reticular dermis's. Blood is a mean over depth, weighted by exp(-depth / 0.03 cm).
struct Anatomy {
  struct Dermis {
    double thickness_cm;
    double blood = 1;       ///< Relative to the other layers'.
    double scattering = 1;  ///< Likewise.
    double water = 0.65;
    double fat = 0;
  };

  /// One fixed person, who is unlike the standard skin in every way.
  static Anatomy of_a_person();

  Absorbers absorbers = absorbers_of_the_fit();
  double refractive_index = 1.4;
  double anisotropy_at_500_nm = 0.765;
  double epidermis_cm = 0.01;
  double epidermis_scattering = 1;
  double melanin_power = 3.46;
  double mie_power = 1.3;
  double rayleigh_share = 0;  ///< Of the scattering at 500 nm.
  double haemoglobin_g_per_l = 150;
  double vessel_radius_cm = 0.002;
  double background_per_cm = 0.05;  ///< At 600 nm.
  double background_power = 0;
  double bilirubin_umol_per_l = 0;
  double bilirubin_peak_nm = 460;
  double carotene_umol_per_l = 0;
  double carotene_peak_nm = 465;
  double epidermis_carotene = 1;  ///< Relative to the dermis's.
  /// The papillary and the reticular dermis, and the subcutis, which has no end.
  std::array<Dermis, 3> dermis{
      {{.thickness_cm = 0.02}, {.thickness_cm = 0.15}, {.thickness_cm = 1e9}}};

  [[nodiscard]] EigenmodeSolver solver(double nm, int order) const;

  /// What a blood fraction of 1 adds to the absorption, given what 1 g/L of its haemoglobin
  /// absorbs.
  [[nodiscard]] double blood_absorption(double haemoglobin_per_cm) const;

  [[nodiscard]] Slab epidermis(double nm, double melanin_per_cm, double scattering_per_cm) const;
  /// `blood_per_cm` is the blood fraction times `blood_absorption`.
  [[nodiscard]] std::array<Slab, 3> below_epidermis(double nm, double blood_per_cm,
                                                    double scattering_per_cm) const;

  /// At one wavelength, to within 0.001.
  [[nodiscard]] double reflectance(double nm, const Skin<double>& skin) const;
};

}  // namespace unscatter::skin
