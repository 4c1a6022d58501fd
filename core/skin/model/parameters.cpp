#include "core/skin/model/parameters.h"

#include <algorithm>

#include "core/optics/chromophores.h"

namespace unscatter::skin {
namespace {
namespace parameter_table {

using enum Quantity;
using enum Scale;

// Values by preset are for the standard, the classic and the homogeneous. The priors of melanin,
// blood and saturation are nearly flat, so that ischaemia shows. docs/physics.md gives the others'
// grounds.
// clang-format off
constexpr std::array<Definition, kQuantities> kDefinitions{{
  {.quantity = kMelanin, .name = "melanin_per_cm", .usual = {4, 4, 0}, .allowed = {0, 1000},
   .bounds = {{0.05, 90}}, .scale = kLogarithmic, .in_plain_fit = {true, true, false},
   .prior = {{6, 2}}, .allowance = 0.05, .absent_from = Preset::kHomogeneous},
  {.quantity = kBloodFraction, .name = "blood_fraction", .usual = {0.015, 0.015, 1}, .allowed = {0, 1},
   .bounds = {{0.0003, 0.37}}, .scale = kLogarithmic, .in_plain_fit = {true, true, false},
   .prior = {{0.012, 1.5}}, .allowance = 0.1},
  {.quantity = kOxygenSaturation, .name = "oxygen_saturation", .usual = {0.7, 0.7, 0.7}, .allowed = {0, 1},
   .bounds = {{0, 1}}, .in_plain_fit = {true, true, true},
   .prior = {{0.5, 1}}, .allowance = 0.02},
  {.quantity = kReducedScattering, .name = "reduced_scattering_per_cm", .usual = {45, 56.025375, 15}, .allowed = {0.1, 1000},
   .bounds = {{12, 120}}, .scale = kLogarithmic, .in_plain_fit = {true, false, true},
   .prior = {{42, 0.25}}},
  {.quantity = kEpidermisThickness, .name = "epidermis_thickness_cm", .usual = {0.01, 0.01, 1e-6}, .allowed = {1e-4, 0.2},
   .bounds = {{0.004, 0.02}}, .scale = kLogarithmic, .absent_from = Preset::kHomogeneous},
  {.quantity = kEpidermisBloodFraction, .name = "epidermis_blood_fraction", .usual = {0, 0.002, 0}, .allowed = {0, 1},
   .bounds = {{0, 0.02}}, .absent_from = Preset::kHomogeneous},
  {.quantity = kMelaninPower, .name = "melanin_power", .usual = {3.46, 3.46, 0}, .allowed = {0, 8},
   .bounds = {{2, 5}}, .prior = {{3.46, 0.4}}, .absent_from = Preset::kHomogeneous},
  {.quantity = kScatteringPower, .name = "scattering_power", .usual = {1.3, 0, 1.3}, .allowed = {0, 4},
   .bounds = {{0.2, 3}}, .in_plain_fit = {false, false, true},
   .prior = {{1.3, 0.25}}, .absent_from = Preset::kClassic},
  {.quantity = kVesselRadius, .name = "vessel_radius_cm", .usual = {0.002, 0, 0}, .allowed = {0, 0.1},
   .bounds = {{0, 0.02}}, .scale = kLogarithmicUnderPrior,
   .prior = {{0.0015, 0.7}}, .bounds_under_prior = {{1e-4, 0.02}}},
  {.quantity = kHaemoglobin, .name = "haemoglobin_g_per_l", .usual = {150, 150, 1}, .allowed = {0, 400},
   .bounds = {{1e-4, 200}}, .scale = kLogarithmic, .in_plain_fit = {false, false, true}},
  {.quantity = kWaterFraction, .name = "water_fraction", .usual = {0.65, 0, 1}, .allowed = {0, 1},
   .bounds = {{0, 1}}, .prior = {{0.65, 0.15}}, .seen_from_nm = 900, .pigment = {water_absorption}},
  {.quantity = kLipidFraction, .name = "lipid_fraction", .usual = {0, 0, 0}, .allowed = {0, 1},
   .bounds = {{0, 1}}, .prior = {{0.15, 0.3}}, .seen_from_nm = 900, .pigment = {lipid_absorption}},
  {.quantity = kBilirubin, .name = "bilirubin_umol_per_l", .usual = {0, 0, 0}, .allowed = {0, 1e4},
   .bounds = {{0, 500}}, .pigment = {bilirubin_absorption}},
  {.quantity = kBackgroundAbsorption, .name = "background_absorption_per_cm", .usual = {0.05, 0.25, 0}, .allowed = {0, 100},
   .bounds = {{0, 2}}, .scale = kLogarithmicUnderPrior,
   .prior = {{0.06, 0.8}}, .bounds_under_prior = {{0.002, 2}},
   .pigment = {.absorption = [](double /*nm*/) { return 1.0; }, .in_epidermis = 1}},
  {.quantity = kGain, .name = "gain", .usual = {1, 1, 1}, .allowed = {1e-6, 1e12},
   .bounds = {{0.25, 4}}, .scale = kLogarithmic,
   .prior = {{1, 0.5}}, .bounds_under_prior = {{0.05, 4}}, .of_instrument = true},
  {.quantity = kOffset, .name = "offset", .usual = {0, 0, 0}, .allowed = {-1e6, 1e6},
   .bounds = {{-0.05, 0.1}}, .prior = {{0.012, 0.018}}, .of_instrument = true},
  {.quantity = kWavelengthOffset, .name = "wavelength_offset_nm", .usual = {0, 0, 0}, .allowed = {-5, 5},
   .bounds = {{-5, 5}}, .prior = {{0, 1.5}}, .of_instrument = true},
  {.quantity = kTissueBilirubin, .name = "tissue_bilirubin_umol_per_l", .usual = {0, 0, 0}, .allowed = {0, 1e4},
   .bounds = {{0, 500}}, .prior = {{4, 6, 2.5}}, .pigment = {bound_bilirubin_absorption}},
  {.quantity = kCarotene, .name = "carotene_umol_per_l", .usual = {0, 0, 0}, .allowed = {0, 1e3},
   .bounds = {{0, 20}}, .prior = {{0.4, 0.6, 2.5}},
   .pigment = {.absorption = carotene_absorption, .in_epidermis = 3}},
  {.quantity = kBloodDepthGradient, .name = "blood_depth_gradient", .usual = {0, 0, 0}, .allowed = {-3, 3},
   .bounds = {{-3, 3}}, .prior = {{0, 0.4}}, .absent_from = Preset::kHomogeneous},
  {.quantity = kEpidermisScatteringRatio, .name = "epidermis_scattering_ratio", .usual = {1, 1, 1}, .allowed = {0.1, 10},
   .bounds = {{0.4, 2.5}}, .scale = kLogarithmic, .prior = {{1, 0.3}}, .absent_from = Preset::kHomogeneous},
  {.quantity = kScatteringCurvature, .name = "scattering_curvature", .usual = {0, 0, 0}, .allowed = {-3, 3},
   .bounds = {{-2, 3}}, .prior = {{0.5, 0.5}}},
  {.quantity = kBackgroundPower, .name = "background_power", .usual = {0, 0, 0}, .allowed = {-6, 6},
   .bounds = {{-3, 5}}, .prior = {{1, 1}}},
  {.quantity = kAnisotropy, .name = "anisotropy", .usual = {0.765, 0.765, 0.9}, .allowed = {0, 0.95}},
  {.quantity = kAnisotropySlope, .name = "anisotropy_slope_per_nm", .usual = {29e-5, 29e-5, 0}, .allowed = {-1e-3, 1e-3}},
  {.quantity = kRefractiveIndex, .name = "refractive_index", .usual = {1.4, 1.4, 1.33}, .allowed = {1, 2}},
  {.quantity = kDiffusionBoundary, .name = "diffusion_boundary", .usual = {0.14386, 0.14386, 0.199}, .allowed = {0.01, 0.5}},
  {.quantity = kUpperDermisThickness, .name = "upper_dermis_thickness_cm", .usual = {0, 0, 0}, .allowed = {0, 10},
   .absent_from = Preset::kHomogeneous},
  {.quantity = kLowerBloodFraction, .name = "lower_blood_fraction", .usual = {0, 0, 0}, .allowed = {0, 1},
   .absent_from = Preset::kHomogeneous},
  {.quantity = kLowerOxygenSaturation, .name = "lower_oxygen_saturation", .usual = {0, 0, 0}, .allowed = {0, 1},
   .absent_from = Preset::kHomogeneous},
}};

struct OrganRow {
  Quantity quantity;
  double usual;
  Interval bounds;
  Prior prior;
};

// Where an organ differs from the standard skin's dermis.
constexpr std::array<OrganRow, 6> kOrganRows{{
  {kBloodFraction, 0.04, {0.0003, 0.5}, {0.04, 1.5}},
  {kReducedScattering, 17, {3, 120}, {17, 0.5}},
  {kScatteringPower, 1.3, {0.2, 3}, {1.3, 0.5}},
  {kVesselRadius, 0.002, {1e-4, 0.02}, {0.002, 0.9}},
  {kWaterFraction, 0.75, {0, 1}, {0.75, 0.2}},
  {kBackgroundAbsorption, 0.1, {0.002, 5}, {0.1, 1.2}},
}};
// clang-format on

static_assert(std::ranges::all_of(kDefinitions,
                                  [](const Definition& row) {
                                    return &row == &kDefinitions[index_of(row.quantity)];
                                  }),
              "the rows are in the order of Quantity");

}  // namespace parameter_table
}  // namespace

const Definition& definition_of(Quantity quantity) {
  return parameter_table::kDefinitions.at(index_of(quantity));
}

Definition definition_for_organs(Quantity quantity) {
  constexpr auto kOrgan = static_cast<std::size_t>(Preset::kOrgan);
  Definition definition = definition_of(quantity);
  const bool is_absent = definition.absent_from == Preset::kHomogeneous;
  const auto like = static_cast<std::size_t>(is_absent ? Preset::kHomogeneous : Preset::kStandard);
  definition.usual[kOrgan] = definition.usual[like];
  definition.in_plain_fit[kOrgan] = definition.in_plain_fit[like];
  if (is_absent) {
    definition.prior.reset();
  }
  for (const parameter_table::OrganRow& row : parameter_table::kOrganRows) {
    if (row.quantity == quantity) {
      definition.usual[kOrgan] = row.usual;
      (definition.bounds_under_prior ? definition.bounds_under_prior : definition.bounds) =
          row.bounds;
      definition.prior = row.prior;
    }
  }
  return definition;
}

}  // namespace unscatter::skin
