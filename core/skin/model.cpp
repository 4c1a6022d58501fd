#include "core/skin/model.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/error.h"
#include "core/optics/chromophores.h"
#include "core/text.h"

namespace unscatter::skin {
namespace {

/// Collagen's Mie and Rayleigh scattering, in 1/cm, after Saidi et al.
constexpr double classic_reduced_scattering(double nm) {
  return 105 * (1 - 1.745e-3 * nm + 9.843e-7 * nm * nm) + 1.05e12 / (nm * nm * nm * nm);
}

struct Definition {
  std::string_view name;
  double standard;
  double classic;
  Interval allowed;
  std::optional<Interval> fit_bounds;  ///< Absent for a number that cannot be fitted.
};

// In the order of Quantity.
// clang-format off
constexpr std::array<Definition, kQuantities> kDefinitions{{
  // name                          standard  classic  allowed        default bounds of a fit
  {"melanin_per_cm",               4,        4,       {0, 1000},     Interval{0.05, 90}},
  {"blood_fraction",               0.015,    0.015,   {0, 1},        Interval{0.0003, 0.37}},
  {"oxygen_saturation",            0.7,      0.7,     {0, 1},        Interval{0, 1}},
  {"reduced_scattering_per_cm",    45,       classic_reduced_scattering(500),
                                                      {0.1, 1000},   Interval{12, 120}},
  {"epidermis_thickness_cm",       0.01,     0.01,    {1e-4, 0.2},   {}},
  {"epidermis_blood_fraction",     0,        0.002,   {0, 1},        {}},
  {"melanin_power",                3.46,     3.46,    {0, 8},        {}},
  {"scattering_power",             1.3,      0,       {0, 4},        {}},
  {"vessel_radius_cm",             0.002,    0,       {0, 0.1},      {}},
  {"haemoglobin_g_per_l",          150,      150,     {1, 400},      {}},
  {"water_fraction",               0.65,     0,       {0, 1},        {}},
  {"background_absorption_per_cm", 0.05,     0.25,    {0, 100},      {}},
  {"anisotropy",                   0.765,    0.765,   {0, 0.95},     {}},
  {"anisotropy_slope_per_nm",      29e-5,    29e-5,   {-1e-3, 1e-3}, {}},
  {"refractive_index",             1.4,      1.4,     {1, 2},        {}},
  {"diffusion_boundary",           0.14386,  0.14386, {0.01, 0.5},   {}},
}};
// clang-format on

const Definition& definition_of(Quantity quantity) {
  return kDefinitions[static_cast<std::size_t>(quantity)];
}

Quantity quantity_named(std::string_view name) {
  std::array<std::string_view, kQuantities> names;
  std::ranges::transform(kDefinitions, names.begin(), &Definition::name);
  const auto position = std::ranges::find(names, name) - names.begin();
  if (position == kQuantities) {
    throw InvalidInput(fmt::format("unknown parameter {}; {}", quote(name), suggest(name, names)));
  }
  return static_cast<Quantity>(position);
}

Parameter fixed_at(double value) {
  return {.value = value, .bounds = {.low = value, .high = value}};
}

Parameter resolve(Quantity quantity, double /*usual*/, double value) {
  check_within(name_of(quantity), value, definition_of(quantity).allowed);
  return fixed_at(value);
}

Parameter resolve(Quantity quantity, double usual, const Fitted& fitted) {
  const Definition& definition = definition_of(quantity);
  if (!definition.fit_bounds) {
    throw InvalidInput(fmt::format("{} cannot be fitted; give it a fixed value", definition.name));
  }
  const Interval bounds{.low = fitted.min.value_or(definition.fit_bounds->low),
                        .high = fitted.max.value_or(definition.fit_bounds->high)};
  Interval allowed = definition.allowed;
  if (quantity != Quantity::kOxygenSaturation) {
    allowed.low = std::max(allowed.low, 1e-6);  // The others are fitted as logarithms.
  }
  check_within(fmt::format("the min of {}", definition.name), bounds.low, allowed);
  check_within(fmt::format("the max of {}", definition.name), bounds.high, allowed);
  if (bounds.low >= bounds.high) {
    throw InvalidInput(fmt::format("{} has min {} and max {}; expected min below max",
                                   definition.name, bounds.low, bounds.high));
  }
  const double start = fitted.start.value_or(std::clamp(usual, bounds.low, bounds.high));
  check_within(fmt::format("the start of {}", definition.name), start, bounds);
  return {.value = start, .bounds = bounds};
}

}  // namespace

std::optional<Preset> preset_named(std::string_view name) {
  if (name == "standard") {
    return Preset::kStandard;
  }
  return name == "classic" ? std::optional(Preset::kClassic) : std::nullopt;
}

std::string_view name_of(Quantity quantity) {
  return definition_of(quantity).name;
}

Model::Model(const ModelSettings& settings)
    : preset_(settings.preset),
      window_nm_{.low = settings.window_min_nm.value_or(450),
                 .high = settings.window_max_nm.value_or(800)},
      noise_sd_(settings.noise_sd),
      has_own_diffusion_boundary_(
          settings.parameters.contains(std::string(name_of(Quantity::kDiffusionBoundary)))) {
  const bool classic = preset_ == Preset::kClassic;
  for (int i = 0; i < kQuantities; ++i) {
    const auto quantity = static_cast<Quantity>(i);
    const double usual = classic ? kDefinitions[i].classic : kDefinitions[i].standard;
    const bool fitted = i < kParameters && (!classic || quantity != Quantity::kReducedScattering);
    parameters_[i] = fitted ? resolve(quantity, usual, Fitted{}) : fixed_at(usual);
  }
  for (const auto& [name, setting] : settings.parameters) {
    const Quantity quantity = quantity_named(name);
    parameters_[static_cast<std::size_t>(quantity)] = std::visit(
        [&](const auto& choice) { return resolve(quantity, value(quantity), choice); }, setting);
  }
  check_together(settings);
}

void Model::check_together(const ModelSettings& settings) const {
  if (preset_ == Preset::kClassic &&
      settings.parameters.contains(std::string(name_of(Quantity::kScatteringPower)))) {
    throw InvalidInput(
        "scattering_power is set, but the classic skin's scattering is no power law; "
        "use the standard skin");
  }
  for (const double nm : {kModelledNm.low, kModelledNm.high}) {
    check_within(fmt::format("with anisotropy_slope_per_nm, the anisotropy at {} nm", nm),
                 anisotropy_at(nm), definition_of(Quantity::kAnisotropy).allowed);
  }
  check_within("window_min_nm", window_nm_.low, kModelledNm);
  check_within("window_max_nm", window_nm_.high, {.low = window_nm_.low, .high = kModelledNm.high});
  for (const double noise : noise_sd_) {
    check_within("noise_sd", noise, {.low = 1e-6, .high = 10});
  }
}

bool Model::uses(Quantity quantity, Solver solver) const {
  if (quantity == Quantity::kScatteringPower) {
    return preset_ == Preset::kStandard;
  }
  return quantity != Quantity::kDiffusionBoundary || solver == Solver::kDiffusion;
}

void Model::check_suits(Solver solver) const {
  const double usual = definition_of(Quantity::kRefractiveIndex).standard;
  const double index = value(Quantity::kRefractiveIndex);
  if (solver == Solver::kDiffusion && index != usual && !has_own_diffusion_boundary_) {
    throw InvalidInput(
        fmt::format("refractive_index is {}, but the default diffusion_boundary holds for {}; "
                    "set that too, or use the transport solver",
                    index, usual));
  }
}

double Model::anisotropy_at(double wavelength_nm) const {
  return value(Quantity::kAnisotropy) + value(Quantity::kAnisotropySlope) * (wavelength_nm - 500);
}

BandOptics Model::optics_at(double wavelength_nm) const {
  const bool classic = preset_ == Preset::kClassic;
  const double anisotropy = anisotropy_at(wavelength_nm);
  const double scattering_shape =
      classic ? classic_reduced_scattering(wavelength_nm) / classic_reduced_scattering(500)
              : std::pow(500 / wavelength_nm, value(Quantity::kScatteringPower));
  const double blood_scattering = 1055.4 * std::pow(685 / wavelength_nm, 0.37) * (1 - anisotropy);
  const double haemoglobin = value(Quantity::kHaemoglobin);
  const double background = value(Quantity::kBackgroundAbsorption);
  const double epidermal_blood = value(Quantity::kEpidermisBloodFraction);
  const double water = value(Quantity::kWaterFraction) * water_absorption(wavelength_nm);

  const auto narrow = [](double x) { return static_cast<float>(x); };
  return {
      .epidermis_thickness_cm = narrow(value(Quantity::kEpidermisThickness)),
      .melanin_shape = narrow(std::pow(694 / wavelength_nm, value(Quantity::kMelaninPower))),
      .scattering_shape = narrow(scattering_shape),
      .oxygenated_blood = narrow(haemoglobin * oxyhaemoglobin_absorption(wavelength_nm)),
      .deoxygenated_blood = narrow(haemoglobin * deoxyhaemoglobin_absorption(wavelength_nm)),
      .blood_scattering = narrow(blood_scattering),
      .vessel_diameter_cm = narrow(2 * value(Quantity::kVesselRadius)),
      .epidermis_blood_fraction = narrow(epidermal_blood),
      .epidermis_background = narrow(classic ? (1 - epidermal_blood) * background : background),
      .dermis_background = narrow(background + water),
      .displacement = classic ? 1.0F : 0.0F,
      .anisotropy = narrow(anisotropy),
  };
}

}  // namespace unscatter::skin
