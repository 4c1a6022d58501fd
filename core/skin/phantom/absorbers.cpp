#include "core/skin/phantom/absorbers.h"

#include <array>
#include <cmath>

#include "core/optics/chromophores.h"
#include "core/optics/tabulated.h"

namespace unscatter::skin {
namespace {

struct MeasuredRow {
  double wavelength_nm;
  double first;
  double second = 0;
};

constexpr auto kWholeBlood = std::to_array<MeasuredRow>({
#include "core/optics/tables/whole_blood.inc"
});

constexpr auto kHaleAndQuerry = std::to_array<MeasuredRow>({
#include "core/optics/tables/water_hale_querry.inc"
});

/// From 1/mm in blood of 150 g/L.
template <double MeasuredRow::* Column>
double whole_blood(double nm) {
  return interpolate(kWholeBlood, Column, nm) * 10 / 150;
}

/// The overtones of the C-H bond at 760 and 930 nm, and a rise toward the blue.
double fat(double nm) {
  return 0.12 * std::exp(-std::pow((nm - 928) / 22, 2)) +
         0.01 * std::exp(-std::pow((nm - 760) / 15, 2)) + 0.005 + 0.06 * std::exp((450 - nm) / 45);
}

}  // namespace

Absorbers absorbers_of_the_fit() {
  return {oxyhaemoglobin_absorption, deoxyhaemoglobin_absorption, water_absorption,
          lipid_absorption};
}

Absorbers other_absorbers(bool other_blood) {
  return {
      .oxygenated = other_blood ? whole_blood<&MeasuredRow::first> : oxyhaemoglobin_absorption,
      .deoxygenated = other_blood ? whole_blood<&MeasuredRow::second> : deoxyhaemoglobin_absorption,
      .water = [](double nm) { return interpolate(kHaleAndQuerry, &MeasuredRow::first, nm); },
      .fat = fat};
}

}  // namespace unscatter::skin
