// Names, defaults and checks. model_optics.cpp has what the numbers mean.
#include "core/skin/model/model.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/text.h"

namespace unscatter::skin {
namespace {

/// Stands for a number that a preset has no use for. It is then zero.
constexpr double kUnused = -1;
constexpr std::size_t kMaxChromophores = 16;

struct Definition {
  std::string_view name;
  std::array<double, kPresetNames.size()> usual;
  Interval allowed;
  std::optional<Interval> fit_bounds;  ///< Absent for a number that cannot be fitted.
  Effect effect = Effect::kNone;
};

// In the order of Quantity.
// clang-format off
constexpr std::array<Definition, kQuantities> kDefinitions{{
  // name                         standard classic homogeneous  allowed       default bounds of a fit
  {"melanin_per_cm",               {4,     4,      kUnused}, {0, 1000},   Interval{0.05, 90}},
  {"blood_fraction",               {0.015, 0.015,  1},       {0, 1},      Interval{0.0003, 0.37}},
  {"oxygen_saturation",            {0.7,   0.7,    0.7},     {0, 1},      Interval{0, 1}},
  {"reduced_scattering_per_cm",    {45,    56.025375, 15},     {0.1, 1000}, Interval{12, 120}},
  {"epidermis_thickness_cm",       {0.01,  0.01,   kUnused}, {1e-4, 0.2}, Interval{0.004, 0.02}, Effect::kThickness},
  {"epidermis_blood_fraction",     {0,     0.002,  kUnused}, {0, 1},      Interval{0, 0.02}, Effect::kEpidermalBlood},
  {"melanin_power",                {3.46,  3.46,   kUnused}, {0, 8},      Interval{2, 5},    Effect::kMelaninPower},
  {"scattering_power",             {1.3,   kUnused, 1.3},    {0, 4},      Interval{0.2, 3},  Effect::kScatteringPower},
  {"vessel_radius_cm",             {0.002, 0,      0},       {0, 0.1},    Interval{0, 0.02}, Effect::kVesselRadius},
  {"haemoglobin_g_per_l",          {150,   150,    1},       {0, 400},    Interval{1e-4, 200}, Effect::kHaemoglobin},
  {"water_fraction",               {0.65,  0,      1},       {0, 1},      Interval{0, 1},    Effect::kAbsorber},
  {"lipid_fraction",               {0,     0,      0},       {0, 1},      Interval{0, 1},    Effect::kAbsorber},
  {"bilirubin_umol_per_l",         {0,     0,      0},       {0, 1e4},    Interval{0, 500},  Effect::kAbsorber},
  {"background_absorption_per_cm", {0.05,  0.25,   0},       {0, 100},    Interval{0, 2},    Effect::kAbsorber},
  {"gain",                         {1,     1,      1},       {1e-6, 1e12}, Interval{0.25, 4}, Effect::kGain},
  {"offset",                       {0,     0,      0},       {-1e6, 1e6}, Interval{-0.05, 0.1}, Effect::kOffset},
  {"anisotropy",                   {0.765, 0.765,  0.9},     {0, 0.95},   {}},
  {"anisotropy_slope_per_nm",      {29e-5, 29e-5,  0},       {-1e-3, 1e-3}, {}},
  {"refractive_index",             {1.4,   1.4,    1.33},    {1, 2},      {}},
  {"diffusion_boundary",           {0.14386, 0.14386, 0.14386}, {0.01, 0.5}, {}},
  {"upper_dermis_thickness_cm",    {0,     0,      kUnused}, {0, 10},     {}},
  {"lower_blood_fraction",         {0,     0,      kUnused}, {0, 1},      {}},
  {"lower_oxygen_saturation",      {0,     0,      kUnused}, {0, 1},      {}},
}};
// clang-format on

/// The table's definition, with what the settings change in it.
Definition definition_of(Quantity quantity, const ModelSettings& settings) {
  Definition definition = kDefinitions[static_cast<std::size_t>(quantity)];
  if (settings.preset == Preset::kHomogeneous && quantity == Quantity::kReducedScattering) {
    definition.fit_bounds = {.low = 3, .high = 80};
  }
  if (settings.probe && quantity == Quantity::kGain) {
    definition.fit_bounds = definition.allowed;
  }
  return definition;
}

bool is_fitted_by_default(Quantity quantity, Preset preset) {
  switch (quantity) {
    case Quantity::kOxygenSaturation:
      return true;
    case Quantity::kMelanin:
    case Quantity::kBloodFraction:
      return preset != Preset::kHomogeneous;
    case Quantity::kReducedScattering:
      return preset != Preset::kClassic;
    case Quantity::kHaemoglobin:
    case Quantity::kScatteringPower:
      return preset == Preset::kHomogeneous;
    default:
      return false;
  }
}

/// Those that span decades and cannot be zero.
bool is_logarithmic(Quantity quantity) {
  return quantity == Quantity::kMelanin || quantity == Quantity::kBloodFraction ||
         quantity == Quantity::kReducedScattering || quantity == Quantity::kEpidermisThickness ||
         quantity == Quantity::kHaemoglobin || quantity == Quantity::kGain;
}

void choose(Parameter& parameter, const Definition& definition, double value) {
  check_within(parameter.name, value, definition.allowed);
  parameter.value = value;
  parameter.bounds = {.low = value, .high = value};
}

void choose(Parameter& parameter, const Definition& definition, const Fitted& fitted) {
  if (!definition.fit_bounds) {
    throw InvalidInput(fmt::format("{} cannot be fitted; give it a fixed value", parameter.name));
  }
  const Interval bounds{.low = fitted.min.value_or(definition.fit_bounds->low),
                        .high = fitted.max.value_or(definition.fit_bounds->high)};
  Interval allowed = definition.allowed;
  if (parameter.logarithmic) {
    allowed.low = std::max(allowed.low, 1e-6);
  }
  check_within(fmt::format("the min of {}", parameter.name), bounds.low, allowed);
  check_within(fmt::format("the max of {}", parameter.name), bounds.high, allowed);
  if (bounds.low >= bounds.high) {
    throw InvalidInput(fmt::format("{} has min {} and max {}; expected min below max",
                                   parameter.name, bounds.low, bounds.high));
  }
  parameter.value = fitted.start.value_or(std::clamp(parameter.value, bounds.low, bounds.high));
  check_within(fmt::format("the start of {}", parameter.name), parameter.value, bounds);
  parameter.bounds = bounds;
}

/// Checks a user's chromophore. By default it is fitted, up to an absorption of 100/cm at its peak.
Definition definition_of(const std::string& name, const Chromophore& chromophore) {
  const bool plain =
      !name.empty() && name.size() <= 64 && !name.ends_with("_sd") &&
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
  if (!plain || std::ranges::count(kDefinitions, name, &Definition::name) > 0) {
    throw InvalidInput("expected a new name of small letters, digits and underscores");
  }
  const std::vector<double>& wavelengths = chromophore.wavelengths_nm;
  if (wavelengths.size() < 2 || wavelengths.size() != chromophore.absorption_per_cm.size()) {
    throw InvalidInput(fmt::format(
        "it has {} wavelengths and {} absorptions; expected as many of each, and at least 2",
        wavelengths.size(), chromophore.absorption_per_cm.size()));
  }
  double peak = 0;
  for (std::size_t i = 0; i < wavelengths.size(); ++i) {
    check_within("a wavelength, which must rise,", wavelengths[i],
                 {.low = i == 0 ? 1 : std::nextafter(wavelengths[i - 1], HUGE_VAL), .high = 1e6});
    check_within("an absorption", chromophore.absorption_per_cm[i], {.low = -1e12, .high = 1e12});
    peak = std::max(peak, chromophore.absorption_per_cm[i]);
  }
  check_within("its highest absorption", peak, {.low = 1e-12, .high = 1e12});
  return {.allowed = {.low = 0, .high = 1e4 / peak}, .fit_bounds = Interval{0, 100 / peak}};
}

void check_probe(const Probe& probe) {
  check_within("distance_cm", probe.distance_cm, {.low = 0, .high = 1});
  check_within("source_radius_cm", probe.source_radius_cm, {.low = 0, .high = 1});
  check_within("detector_radius_cm", probe.detector_radius_cm, {.low = 1e-4, .high = 10});
  check_within("n_above", probe.index_above, {.low = 1, .high = 2});
  if (probe.numerical_aperture) {
    check_within("numerical_aperture", *probe.numerical_aperture,
                 {.low = 0.05, .high = probe.index_above});
  }
}

}  // namespace

std::optional<Preset> preset_named(std::string_view name) {
  const auto found = std::ranges::find(kPresetNames, name);
  return found == kPresetNames.end()
             ? std::nullopt
             : std::optional(static_cast<Preset>(found - kPresetNames.begin()));
}

Model::Model(const ModelSettings& settings)
    : settings_(settings),
      window_nm_{.low = settings.window_min_nm.value_or(450),
                 .high = settings.window_max_nm.value_or(800)} {
  std::vector<Definition> definitions;
  for (int i = 0; i < kQuantities; ++i) {
    const auto quantity = static_cast<Quantity>(i);
    const Definition& definition = definitions.emplace_back(definition_of(quantity, settings));
    const double usual = std::max(0.0, definition.usual[static_cast<std::size_t>(preset())]);
    parameters_.push_back({std::string(definition.name),
                           usual,
                           {usual, usual},
                           definition.effect,
                           is_logarithmic(quantity)});
    if (is_fitted_by_default(quantity, preset())) {
      choose(parameters_.back(), definition, Fitted{});
    }
  }
  whole_number("the number of chromophores", static_cast<double>(chromophores().size()),
               {.low = 0, .high = kMaxChromophores});
  for (const auto& each : chromophores()) {
    definitions.push_back(in_context("chromophore " + quote(each.first),
                                     [&] { return definition_of(each.first, each.second); }));
    parameters_.push_back({each.first, 0, {}, Effect::kAbsorber, false});
    choose(parameters_.back(), definitions.back(), Fitted{});
  }

  for (const auto& [name, setting] : settings.parameters) {
    const auto index = static_cast<std::size_t>(quantity_named(name));
    if (definitions[index].usual[static_cast<std::size_t>(preset())] == kUnused) {
      throw InvalidInput(fmt::format("{} is set, but the {} model has none; use the standard skin",
                                     name, kPresetNames[static_cast<std::size_t>(preset())]));
    }
    std::visit([&](const auto& choice) { choose(parameters_[index], definitions[index], choice); },
               setting);
  }
  // The lower dermis is like the upper unless it is said to differ.
  for (const auto& [lower, upper] :
       {std::pair(Quantity::kLowerBloodFraction, Quantity::kBloodFraction),
        std::pair(Quantity::kLowerOxygenSaturation, Quantity::kOxygenSaturation)}) {
    const auto index = static_cast<std::size_t>(lower);
    if (!settings.parameters.contains(parameters_[index].name)) {
      choose(parameters_[index], definitions[index], (*this)[upper].value);
    } else if (!has_three_layers()) {
      throw InvalidInput(fmt::format("{} is set; expected upper_dermis_thickness_cm too",
                                     parameters_[index].name));
    }
  }
  check_together();
}

void Model::check_together() const {
  for (const double nm : {kModelledNm.low, kModelledNm.high}) {
    const double slope = (*this)[Quantity::kAnisotropySlope].value;
    const double anisotropy = (*this)[Quantity::kAnisotropy].value + slope * (nm - 500);
    if (anisotropy < 0 || anisotropy > 0.95) {
      throw InvalidInput(
          fmt::format("the anisotropy at {} nm is {:.3g}; expected 0 to 0.95. For a constant one, "
                      "set anisotropy_slope_per_nm to 0 in place of {}",
                      nm, anisotropy, slope));
    }
  }
  check_within("window_min_nm", window_nm_.low, kModelledNm);
  check_within("window_max_nm", window_nm_.high, {.low = window_nm_.low, .high = kModelledNm.high});
  for (const double noise : noise_sd()) {
    check_within("noise_sd", noise, {.low = 1e-9, .high = 1e6});
  }
  if (const std::size_t extras = fit_order().size() - kParameters; extras > kMaxExtras) {
    throw InvalidInput(
        fmt::format("{} parameters are fitted besides melanin, blood, saturation and scattering; "
                    "expected at most {}",
                    extras, kMaxExtras));
  }
  const bool homogeneous = preset() == Preset::kHomogeneous;
  if (homogeneous && std::ranges::any_of(chromophores(), [](const auto& each) {
        return each.second.in_epidermis;
      })) {
    throw InvalidInput("a chromophore is in the epidermis, but the homogeneous model has none");
  }
  if (const std::optional<Probe>& fibres = probe()) {
    if (!homogeneous) {
      throw InvalidInput("there is a probe; expected it only with the homogeneous model");
    }
    in_context("probe", [&] { check_probe(*fibres); });
  }
}

std::vector<Quantity> Model::quantities(Solver solver) const {
  std::vector<Quantity> used;
  for (int i = 0; i < std::ssize(parameters_); ++i) {
    const auto quantity = static_cast<Quantity>(i);
    const bool diffuses = solver == Solver::kDiffusion || solver == Solver::kDeltaEddington;
    const bool lower =
        quantity == Quantity::kLowerBloodFraction || quantity == Quantity::kLowerOxygenSaturation;
    const bool unused =
        (i < kQuantities && kDefinitions[i].usual[static_cast<std::size_t>(preset())] == kUnused) ||
        (quantity == Quantity::kDiffusionBoundary && !diffuses) || (lower && !has_three_layers());
    if (!unused) {
      used.push_back(quantity);
    }
  }
  return used;
}

Quantity Model::quantity_named(std::string_view name) const {
  std::vector<std::string_view> names(parameters_.size());
  std::ranges::transform(parameters_, names.begin(), &Parameter::name);
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw InvalidInput(fmt::format("unknown parameter {}; {}", quote(name), suggest(name, names)));
  }
  return static_cast<Quantity>(found - names.begin());
}

std::vector<Quantity> Model::fit_order() const {
  std::vector<Quantity> order;
  for (int i = 0; i < std::ssize(parameters_); ++i) {
    if (i < kParameters || parameters_[i].fitted()) {
      order.push_back(static_cast<Quantity>(i));
    }
  }
  return order;
}

std::vector<double> Model::values() const {
  std::vector<double> result(parameters_.size());
  std::ranges::transform(parameters_, result.begin(), &Parameter::value);
  return result;
}

void Model::check_suits(Solver solver) const {
  constexpr double kIndexOfTheBoundary = 1.4;
  const double index = (*this)[Quantity::kRefractiveIndex].value;
  const bool diffuses = solver == Solver::kDiffusion || solver == Solver::kDeltaEddington;
  if (diffuses && index != kIndexOfTheBoundary &&
      !settings_.parameters.contains((*this)[Quantity::kDiffusionBoundary].name)) {
    throw InvalidInput(
        fmt::format("refractive_index is {}, but the default diffusion_boundary holds for {}; "
                    "set that too, or use the transport solver",
                    index, kIndexOfTheBoundary));
  }
  if (probe() && solver != Solver::kMonteCarlo) {
    throw InvalidInput(fmt::format("the solver is {}; expected montecarlo for a fibre probe",
                                   kSolverNames[static_cast<std::size_t>(solver)]));
  }
}

}  // namespace unscatter::skin
