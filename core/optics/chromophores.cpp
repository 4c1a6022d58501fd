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

struct WaterRow {
  double wavelength_nm;
  double absorption;
};

constexpr auto kHaemoglobin = std::to_array<HaemoglobinRow>({
#include "core/optics/tables/haemoglobin.inc"
});

constexpr auto kWater = std::to_array<WaterRow>({
#include "core/optics/tables/water.inc"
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
  return interpolate(kWater, &WaterRow::absorption, wavelength_nm);
}

}  // namespace unscatter
