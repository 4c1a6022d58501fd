#include "cli/common/model_flags.h"

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/mcml/run.h"
#include "formats/spectra/model_file.h"
#include "wire/enums.h"
#include "wire/skin.h"

namespace unscatter::cli {

void ModelFlags::add_to(std::vector<Flag>& flags, std::vector<std::string> solvers) {
  flags.push_back({.names = "--solver",
                   .target = &solver,
                   .help = "How reflectance is modelled",
                   .choices = std::move(solvers)});
  flags.push_back({.names = "--skin",
                   .target = &skin,
                   .help = "The skin preset (default: the model file's, or standard)",
                   .choices = {skin::kPresetNames.begin(), skin::kPresetNames.end()}});
  flags.push_back({.names = "--model",
                   .target = &file,
                   .help = "Changes to the skin model",
                   .placeholder = "FILE.toml"});
  flags.push_back({.names = "--set",
                   .target = &fixed,
                   .help = "Fix one of the model's numbers; may be repeated",
                   .placeholder = "NAME=VALUE"});
}

void ModelFlags::add_fit_flags(std::vector<Flag>& flags) {
  flags.push_back({.names = "--priors",
                   .target = &priors,
                   .help = "none is the plain least-squares fit, for spectra that follow the model "
                           "(default: the model file's, or none for classic and homogeneous)",
                   .choices = {"default", "none"}});
  flags.push_back({.names = "--free",
                   .target = &freed,
                   .help = "Fit one of the model's numbers, and show it; may be repeated",
                   .placeholder = "NAME[=MIN:MAX]"});
  flags.push_back({.names = "--window",
                   .target = &window,
                   .help = "The wavelengths to fit, in nm (default: 450:800)",
                   .placeholder = "MIN:MAX"});
  flags.push_back({.names = "--noise-sd",
                   .target = &noise_sd,
                   .help = "The reflectance's noise (default: from the residual)",
                   .placeholder = "SD"});
}

skin::ModelSettings ModelFlags::settings() const {
  skin::ModelSettings model = file.empty() ? skin::ModelSettings{} : formats::read_model(file);
  if (!skin.empty()) {
    model.preset = named<skin::Preset>(skin::kPresetNames, skin);
  }
  if (!priors.empty()) {
    model.priors = named<skin::Priors>(skin::kPriorsNames, priors);
  }
  for (auto& [name, choice] : model.parameters) {
    if (auto* fitted = std::get_if<skin::Fitted>(&choice); fitted != nullptr && priors == "none") {
      fitted->prior_centre = fitted->prior_sd = std::nullopt;
    }
  }
  fix_parameters("--set", fixed, model);
  for (const std::string& each : freed) {
    const std::size_t equals = each.find('=');
    const std::string name = each.substr(0, equals);
    check_not_set(name);
    // What the model file says of its bounds and prior stays.
    auto& choice = model.parameters[name];
    if (!std::holds_alternative<skin::Fitted>(choice)) {
      choice = skin::Fitted{};
    }
    if (equals != std::string::npos) {
      const std::vector<double> bounds =
          parse_numbers("the bounds of --free", each.substr(equals + 1), ':', 2, "MIN:MAX");
      auto& fitted = std::get<skin::Fitted>(choice);
      fitted.start = std::nullopt;
      fitted.min = bounds[0];
      fitted.max = bounds[1];
    }
  }
  if (!window.empty()) {
    const std::vector<double> ends =
        parse_numbers("--window", window, ':', 2, "MIN:MAX, such as 450:800");
    model.window_min_nm = ends[0];
    model.window_max_nm = ends[1];
  }
  if (noise_sd) {
    model.noise_sd = {*noise_sd};
  }
  return model;
}

void ModelFlags::check_not_set(const std::string& name) const {
  if (std::ranges::any_of(fixed,
                          [&](const std::string& each) { return each.starts_with(name + "="); })) {
    throw InvalidInput(
        fmt::format("{} is given by --set and by another flag; expected one of them", quote(name)));
  }
}

v1::Solver ModelFlags::wire_solver() const {
  return wire::to_enum(named<skin::Solver>(skin::kSolverNames, solver));
}

void fix_parameters(std::string_view flag, const std::vector<std::string>& assignments,
                    skin::ModelSettings& model) {
  for (const std::string& each : assignments) {
    const std::size_t equals = each.find('=');
    const std::optional<double> value =
        equals == std::string::npos ? std::nullopt : parse_number(each.substr(equals + 1));
    if (!value) {
      throw InvalidInput(fmt::format("{} is {}; expected NAME=VALUE, such as water_fraction=0.7",
                                     flag, quote(each)));
    }
    model.parameters[each.substr(0, equals)] = *value;
  }
}

void WalkFlags::add_to(std::vector<Flag>& flags) {
  flags.push_back({.names = "--standard-error",
                   .target = &standard_error,
                   .help = "Of Monte Carlo's reflectance (default: 0.001)",
                   .placeholder = "E"});
  flags.push_back(
      {.names = "--photons",
       .target = &photons,
       .help = "For each of Monte Carlo's walks, in place of an error (default for a probe: 1e6)",
       .placeholder = "N"});
  flags.push_back({.names = "--seed",
                   .target = &seed,
                   .help = "Gives the same Monte Carlo results again; drawn unless given",
                   .placeholder = "N"});
}

v1::MonteCarloSettings WalkFlags::to_wire() const {
  v1::MonteCarloSettings settings;
  if (standard_error) {
    settings.set_standard_error(*standard_error);
  }
  if (photons) {
    settings.set_photons(
        whole_number("--photons", *photons, {.low = 1, .high = mcml::kMaxPhotons}));
  }
  if (seed) {
    settings.set_seed(*seed);
  }
  return settings;
}

void OutputFlags::add_to(std::vector<Flag>& flags) {
  flags.push_back({.names = "--dermal-absorption",
                   .target = &dermal_absorption,
                   .help = "Also give the dermal absorption of every band"});
  flags.push_back({.names = "--indices",
                   .target = &indices,
                   .help = "Also give the classical estimators, and CIE Lab"});
  flags.push_back({.names = "--unmix",
                   .target = &unmix,
                   .help = "Also unmix the dermal absorption into chromophores"});
  flags.push_back({.names = "--unmix-window",
                   .target = &windows,
                   .help = "In place of 460:530, 510:590 and 690:820 nm; may be repeated",
                   .placeholder = "MIN:MAX"});
  flags.push_back(
      {.names = "--unmix-chromophore",
       .target = &chromophores,
       .help = "An absorber among the model's numbers, besides haemoglobin; may be repeated",
       .placeholder = "NAME"});
}

v1::Unmixing OutputFlags::unmixing() const {
  skin::UnmixSettings settings{.chromophores = chromophores};
  for (const std::string& each : windows) {
    const std::vector<double> ends =
        parse_numbers("--unmix-window", each, ':', 2, "MIN:MAX, such as 510:590");
    settings.windows_nm.push_back({.low = ends[0], .high = ends[1]});
  }
  return wire::to_wire(settings);
}

}  // namespace unscatter::cli
