#include "core/skin/phantom/anatomy.h"

#include <algorithm>
#include <cmath>

#include "core/optics/chromophores.h"

namespace unscatter::skin {
namespace {

double bell(double nm, double centre_nm, double sd_nm) {
  return std::exp(-0.5 * std::pow((nm - centre_nm) / sd_nm, 2));
}

double scattering_shape(const Anatomy& anatomy, double nm) {
  return std::lerp(std::pow(500 / nm, anatomy.mie_power), std::pow(500 / nm, 4),
                   anatomy.rayleigh_share);
}

double background(const Anatomy& anatomy, double nm) {
  return anatomy.background_per_cm * std::pow(600 / nm, anatomy.background_power);
}

/// A progression of three vibrational bands.
double carotene(const Anatomy& anatomy, double nm) {
  const double peak = anatomy.carotene_peak_nm;
  return anatomy.carotene_umol_per_l * kMolarToMicromolar * 110'000 *
         (0.65 * bell(nm, peak - 28, 18) + 0.85 * bell(nm, peak, 12) + bell(nm, peak + 29, 14));
}

/// It falls off more steeply to the red than to the blue.
double bilirubin(const Anatomy& anatomy, double nm) {
  const double peak = anatomy.bilirubin_peak_nm;
  return anatomy.bilirubin_umol_per_l * kMolarToMicromolar * 48'000 *
         bell(nm, peak, nm < peak ? 36 : 27);
}

}  // namespace

Anatomy Anatomy::of_a_person() {
  return {.refractive_index = 1.42,
          .anisotropy_at_500_nm = 0.8,
          .epidermis_cm = 0.008,
          .epidermis_scattering = 1.2,
          .melanin_power = 3.2,
          .mie_power = 0.8,
          .rayleigh_share = 0.25,
          .haemoglobin_g_per_l = 140,
          .vessel_radius_cm = 0.0012,
          .background_per_cm = 0.08,
          .background_power = 1,
          .bilirubin_umol_per_l = 6,
          .carotene_umol_per_l = 0.5,
          .epidermis_carotene = 4,
          .dermis = {
              {{.thickness_cm = 0.015, .blood = 1.3, .scattering = 1.1},
               {.thickness_cm = 0.14, .water = 0.7},
               {.thickness_cm = 1e9, .blood = 1.5, .scattering = 0.5, .water = 0.2, .fat = 0.7}}}};
}

EigenmodeSolver Anatomy::solver(double nm, int order) const {
  return {refractive_index, anisotropy_at_500_nm + 29e-5 * (nm - 500), order};
}

double Anatomy::blood_absorption(double haemoglobin_per_cm) const {
  const double diameter = 2 * vessel_radius_cm;
  return -std::expm1(-diameter * haemoglobin_g_per_l * haemoglobin_per_cm) / diameter;
}

Slab Anatomy::epidermis(double nm, double melanin_per_cm, double scattering_per_cm) const {
  return {
      .absorption = melanin_per_cm * 0.01 / epidermis_cm * std::pow(694 / nm, melanin_power) +
                    background(*this, nm) + epidermis_carotene * carotene(*this, nm),
      .reduced_scattering = epidermis_scattering * scattering_per_cm * scattering_shape(*this, nm),
      .thickness_cm = epidermis_cm};
}

std::array<Slab, 3> Anatomy::below_epidermis(double nm, double blood_per_cm,
                                             double scattering_per_cm) const {
  double mean_blood = 0;
  double depth = 0;
  for (const Dermis& layer : dermis) {
    mean_blood += layer.blood * std::exp(-depth / 0.03) * -std::expm1(-layer.thickness_cm / 0.03);
    depth += layer.thickness_cm;
  }
  const double pigments = background(*this, nm) + bilirubin(*this, nm) + carotene(*this, nm);
  std::array<Slab, 3> slabs{};
  std::ranges::transform(dermis, slabs.begin(), [&](const Dermis& layer) {
    return Slab{
        .absorption = blood_per_cm * layer.blood / mean_blood + pigments +
                      layer.water * absorbers.water(nm) + layer.fat * absorbers.fat(nm),
        .reduced_scattering = layer.scattering * scattering_per_cm * scattering_shape(*this, nm),
        .thickness_cm = layer.thickness_cm};
  });
  return slabs;
}

double Anatomy::reflectance(double nm, const Skin<double>& skin) const {
  const EigenmodeSolver light = solver(nm, 4);
  const double blood = skin.blood_fraction * blood_absorption(std::lerp(absorbers.deoxygenated(nm),
                                                                        absorbers.oxygenated(nm),
                                                                        skin.oxygen_saturation));
  const EigenmodeSolver::Reflection below =
      light.stack(below_epidermis(nm, blood, skin.reduced_scattering_per_cm));
  return light.reflectances(epidermis(nm, skin.melanin_per_cm, skin.reduced_scattering_per_cm),
                            {&below, 1})[0];
}

}  // namespace unscatter::skin
