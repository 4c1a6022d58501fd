// What a model's numbers mean for light of one wavelength.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/optics/chromophores.h"
#include "core/skin/model/model.h"
#include "core/text.h"

namespace unscatter::skin {
namespace {

/// Collagen's Mie and Rayleigh scattering, in 1/cm, after Saidi et al.
constexpr double classic_reduced_scattering(double nm) {
  return 105 * (1 - 1.745e-3 * nm + 9.843e-7 * nm * nm) + 1.05e12 / (nm * nm * nm * nm);
}

/// The absorption that gives about the mean reflectance of a narrow band. Reflectance is far closer
/// to linear in a low root of the absorption than in the absorption itself.
double over_band(double (*absorption)(double), Band band) {
  if (band.fwhm_nm == 0) {
    return absorption(band.nm);
  }
  double roots = 0;
  double weights = 0;
  for (int step = -3; step <= 3; ++step) {
    const double offset = step / 3.0;
    const double weight = std::exp2(-4 * offset * offset);
    const double nm =
        std::clamp(band.nm + offset * band.fwhm_nm, kModelledNm.low, kModelledNm.high);
    roots += weight * std::sqrt(std::sqrt(absorption(nm)));
    weights += weight;
  }
  return std::pow(roots / weights, 4);
}

/// Zero beyond its table, and where noise takes a measurement below zero.
double interpolated(const Chromophore& chromophore, double nm) {
  const std::vector<double>& wavelengths = chromophore.wavelengths_nm;
  if (nm < wavelengths.front() || nm > wavelengths.back()) {
    return 0;
  }
  const auto high =
      std::lower_bound(wavelengths.begin() + 1, wavelengths.end(), nm) - wavelengths.begin();
  const double share = (nm - wavelengths[high - 1]) / (wavelengths[high] - wavelengths[high - 1]);
  return std::max(0.0, std::lerp(chromophore.absorption_per_cm[high - 1],
                                 chromophore.absorption_per_cm[high], share));
}

float to_float(double value) {
  return static_cast<float>(value);
}

}  // namespace

void Model::check_covers(double wavelength_nm) const {
  for (const auto& [name, chromophore] : chromophores()) {
    const std::vector<double>& absorption = chromophore.absorption_per_cm;
    const Interval known{.low = chromophore.wavelengths_nm.front(),
                         .high = chromophore.wavelengths_nm.back()};
    const double at_end = wavelength_nm < known.low ? absorption.front() : absorption.back();
    if (!known.contains(wavelength_nm) && at_end > 0.02 * std::ranges::max(absorption)) {
      throw InvalidInput(
          fmt::format("chromophore {} is known from {:g} to {:g} nm and has not faded at that end, "
                      "but is needed at {:g} nm; expected a longer table or fewer wavelengths",
                      quote(name), known.low, known.high, wavelength_nm));
    }
  }
}

ExtraSpectrum Model::spectrum_of(Quantity quantity, double wavelength_nm) const {
  switch (quantity) {
    case Quantity::kMelaninPower:
      return {.epidermis = to_float(std::log(694 / wavelength_nm))};
    case Quantity::kScatteringPower:
      return {.epidermis = to_float(std::log(500 / wavelength_nm))};
    case Quantity::kWaterFraction:
      return {.dermis = to_float(water_absorption(wavelength_nm))};
    case Quantity::kLipidFraction:
      return {.dermis = to_float(lipid_absorption(wavelength_nm))};
    case Quantity::kBilirubin:
      return {.dermis = to_float(bilirubin_absorption(wavelength_nm))};
    case Quantity::kBackgroundAbsorption:
      return {.epidermis = 1, .dermis = 1};
    default:
      break;
  }
  if (static_cast<int>(quantity) < kQuantities) {
    return {};
  }
  const Chromophore& chromophore = chromophores().at((*this)[quantity].name);
  const float absorption = to_float(interpolated(chromophore, wavelength_nm));
  return chromophore.in_epidermis ? ExtraSpectrum{.epidermis = absorption}
                                  : ExtraSpectrum{.dermis = absorption};
}

BandOptics Model::optics_at(Band band, std::span<const double> values) const {
  const auto value = [&](Quantity quantity) { return values[static_cast<std::size_t>(quantity)]; };
  const bool classic = preset() == Preset::kClassic;
  const double anisotropy =
      value(Quantity::kAnisotropy) + value(Quantity::kAnisotropySlope) * (band.nm - 500);
  const double haemoglobin = value(Quantity::kHaemoglobin);
  BandOptics optics{
      .epidermis_thickness_cm = to_float(value(Quantity::kEpidermisThickness)),
      .melanin_shape = to_float(std::pow(694 / band.nm, value(Quantity::kMelaninPower))),
      .scattering_shape =
          to_float(classic ? classic_reduced_scattering(band.nm) / classic_reduced_scattering(500)
                           : std::pow(500 / band.nm, value(Quantity::kScatteringPower))),
      .oxygenated_blood = to_float(haemoglobin * over_band(oxyhaemoglobin_absorption, band)),
      .deoxygenated_blood = to_float(haemoglobin * over_band(deoxyhaemoglobin_absorption, band)),
      .vessel_diameter_cm = to_float(2 * value(Quantity::kVesselRadius)),
      .epidermis_blood_fraction = to_float(value(Quantity::kEpidermisBloodFraction)),
      .blood_scattering = to_float(1055.4 * std::pow(685 / band.nm, 0.37) * (1 - anisotropy)),
      .displacement = classic ? 1.0F : 0.0F,
      .anisotropy = to_float(anisotropy)};
  if (preset() == Preset::kHomogeneous) {
    // Too thin to matter. A probe's table has no epidermis, and takes this as its unit of length,
    // which puts a reduced scattering of 20/cm at the middle of the polynomial's axis.
    optics.epidermis_thickness_cm = probe() ? polynomial::kAbsorptionKnee / 20 : 1e-6F;
  }
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    if (parameters_[i].effect == Effect::kAbsorber && values[i] != 0) {
      const ExtraSpectrum unit = spectrum_of(static_cast<Quantity>(i), band.nm);
      optics.epidermis_background += to_float(values[i] * unit.epidermis);
      optics.dermis_background += to_float(values[i] * unit.dermis);
    }
  }
  return optics;
}

}  // namespace unscatter::skin
