#include "cli/model_flags.h"

#include "formats/model_file.h"

namespace unscatter::cli {
namespace {

v1::Parameter wire_parameter(double fixed) {
  v1::Parameter parameter;
  parameter.set_fixed(fixed);
  return parameter;
}

v1::Parameter wire_parameter(const skin::Fitted& given) {
  v1::Parameter parameter;
  v1::Parameter::Fitted& fitted = *parameter.mutable_fitted();
  if (given.start) {
    fitted.set_start(*given.start);
  }
  if (given.min) {
    fitted.set_min(*given.min);
  }
  if (given.max) {
    fitted.set_max(*given.max);
  }
  return parameter;
}

}  // namespace

v1::SkinModel to_wire(const skin::ModelSettings& settings) {
  v1::SkinModel model;
  model.set_preset(settings.preset == skin::Preset::kClassic ? v1::SKIN_PRESET_CLASSIC
                                                             : v1::SKIN_PRESET_STANDARD);
  for (const auto& [name, choice] : settings.parameters) {
    (*model.mutable_parameters())[name] =
        std::visit([](const auto& each) { return wire_parameter(each); }, choice);
  }
  if (settings.window_min_nm) {
    model.set_window_min_nm(*settings.window_min_nm);
  }
  if (settings.window_max_nm) {
    model.set_window_max_nm(*settings.window_max_nm);
  }
  model.mutable_noise_sd()->Assign(settings.noise_sd.begin(), settings.noise_sd.end());
  return model;
}

void ModelFlags::add_to(std::vector<Flag>& flags, std::vector<std::string> solvers) {
  flags.push_back({.names = "--solver",
                   .target = &solver,
                   .help = "How reflectance is modelled",
                   .choices = std::move(solvers)});
  flags.push_back({.names = "--skin",
                   .target = &skin,
                   .help = "The skin preset (default: the model file's, or standard)",
                   .choices = {"standard", "classic"}});
  flags.push_back({.names = "--model",
                   .target = &file,
                   .help = "Changes to the skin model",
                   .placeholder = "FILE.toml"});
}

skin::ModelSettings ModelFlags::settings() const {
  skin::ModelSettings model = file.empty() ? skin::ModelSettings{} : formats::read_model(file);
  model.preset = skin::preset_named(skin).value_or(model.preset);
  return model;
}

v1::Solver ModelFlags::wire_solver() const {
  return solver == "diffusion" ? v1::SOLVER_DIFFUSION : v1::SOLVER_TRANSPORT;
}

}  // namespace unscatter::cli
