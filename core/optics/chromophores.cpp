#include "core/optics/chromophores.h"

#include <array>
#include <cmath>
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

/// 1 at the centre, and 1/e at `width_nm` from it.
double peak(double wavelength_nm, double centre_nm, double width_nm) {
  return std::exp(-std::pow((wavelength_nm - centre_nm) / width_nm, 2));
}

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

double bound_bilirubin_absorption(double wavelength_nm) {
  return kMolarToMicromolar * 50'000 * peak(wavelength_nm, 462, 42);
}

double carotene_absorption(double wavelength_nm) {
  // Three Gaussians, within 6% of the peak of PhotochemCAD's spectrum in hexane. In tissue it lies
  // 15 nm further to the red.
  const double nm = wavelength_nm - 15;
  return kMolarToMicromolar * (64'200 * peak(nm, 481.5, 15) + 44'000 * peak(nm, 452.5, 14.3) +
                               102'500 * peak(nm, 435.5, 49.3));
}

}  // namespace unscatter
