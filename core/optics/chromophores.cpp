#include "core/optics/chromophores.h"

#include <array>
#include <numbers>

#include "core/optics/tabulated.h"

namespace unscatter {
namespace {

struct HaemoglobinRow {
  double wavelength_nm;
  double oxy;
  double deoxy;
};

struct AbsorptionRow {
  double wavelength_nm;
  double absorption;
};

constexpr auto kHaemoglobin = std::to_array<HaemoglobinRow>({
#include "core/optics/tables/haemoglobin.inc"
});

constexpr auto kWater = std::to_array<AbsorptionRow>({
#include "core/optics/tables/water.inc"
});

constexpr auto kLipid = std::to_array<AbsorptionRow>({
#include "core/optics/tables/lipid.inc"
});

constexpr auto kBilirubin = std::to_array<AbsorptionRow>({
#include "core/optics/tables/bilirubin.inc"
});

constexpr double kHaemoglobinGramsPerMole = 64500;
constexpr double kMolarToMass = std::numbers::ln10 / kHaemoglobinGramsPerMole;

}  // namespace

double oxyhaemoglobin_absorption(double wavelength_nm) {
  return kMolarToMass * interpolate(kHaemoglobin, &HaemoglobinRow::oxy, wavelength_nm);
}

double deoxyhaemoglobin_absorption(double wavelength_nm) {
  return kMolarToMass * interpolate(kHaemoglobin, &HaemoglobinRow::deoxy, wavelength_nm);
}

double water_absorption(double wavelength_nm) {
  return interpolate(kWater, &AbsorptionRow::absorption, wavelength_nm);
}

double lipid_absorption(double wavelength_nm) {
  return interpolate(kLipid, &AbsorptionRow::absorption,
                     std::max(wavelength_nm, kLipid.front().wavelength_nm));
}

double bilirubin_absorption(double wavelength_nm) {
  if (wavelength_nm > kBilirubin.back().wavelength_nm) {
    return 0;
  }
  return kMolarToMicromolar *
         std::max(0.0, interpolate(kBilirubin, &AbsorptionRow::absorption, wavelength_nm));
}

}  // namespace unscatter
