#include "server/skin_wire.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/skin/flags.h"
#include "core/text.h"
#include "server/job_wire.h"

namespace unscatter::server {
namespace {

constexpr bool same(skin::Flag ours, v1::PixelFlag theirs) {
  return static_cast<int>(ours) == static_cast<int>(theirs);
}

// Flags go from the kernels to the wire unconverted.
static_assert(same(skin::kTooFewBands, v1::PIXEL_FLAG_TOO_FEW_BANDS) &&
              same(skin::kNotConverged, v1::PIXEL_FLAG_NOT_CONVERGED) &&
              same(skin::kModelMismatch, v1::PIXEL_FLAG_MODEL_MISMATCH) &&
              same(skin::kUndetermined, v1::PIXEL_FLAG_UNDETERMINED) &&
              same(skin::kSaturatedBands, v1::PIXEL_FLAG_SATURATED_BANDS) &&
              same(skin::kInvalidBands, v1::PIXEL_FLAG_INVALID_BANDS) &&
              same(skin::kMelaninAtBound, v1::PIXEL_FLAG_MELANIN_AT_BOUND) &&
              same(skin::kBloodAtBound, v1::PIXEL_FLAG_BLOOD_AT_BOUND) &&
              same(skin::kOxygenAtBound, v1::PIXEL_FLAG_OXYGEN_AT_BOUND) &&
              same(skin::kScatteringAtBound, v1::PIXEL_FLAG_SCATTERING_AT_BOUND) &&
              same(skin::kDermalBandsMissing, v1::PIXEL_FLAG_DERMAL_BANDS_MISSING));

}  // namespace

skin::Solver from_wire(v1::Solver solver) {
  check_known("solver", solver);
  return solver == v1::SOLVER_DIFFUSION ? skin::Solver::kDiffusion : skin::Solver::kTransport;
}

v1::Solver to_wire(skin::Solver solver) {
  return solver == skin::Solver::kDiffusion ? v1::SOLVER_DIFFUSION : v1::SOLVER_TRANSPORT;
}

skin::ModelSettings from_wire(const v1::SkinModel& model) {
  check_known("model.preset", model.preset());
  skin::ModelSettings settings{
      .preset = model.preset() == v1::SKIN_PRESET_CLASSIC ? skin::Preset::kClassic
                                                          : skin::Preset::kStandard,
      .window_min_nm = given(model.has_window_min_nm(), model.window_min_nm()),
      .window_max_nm = given(model.has_window_max_nm(), model.window_max_nm()),
      .noise_sd = {model.noise_sd().begin(), model.noise_sd().end()}};
  for (const auto& [name, parameter] : model.parameters()) {
    if (parameter.has_fixed()) {
      settings.parameters[name] = parameter.fixed();
    } else if (parameter.has_fitted()) {
      const v1::Parameter::Fitted& fitted = parameter.fitted();
      settings.parameters[name] = skin::Fitted{.start = given(fitted.has_start(), fitted.start()),
                                               .min = given(fitted.has_min(), fitted.min()),
                                               .max = given(fitted.has_max(), fitted.max())};
    } else {
      throw InvalidInput(
          fmt::format("model.parameters[{}] is empty; expected fixed or fitted", quote(name)));
    }
  }
  return settings;
}

v1::SkinModel to_wire(const skin::Model& model, skin::Solver solver) {
  v1::SkinModel message;
  message.set_preset(model.preset() == skin::Preset::kClassic ? v1::SKIN_PRESET_CLASSIC
                                                              : v1::SKIN_PRESET_STANDARD);
  message.set_window_min_nm(model.window_nm().low);
  message.set_window_max_nm(model.window_nm().high);
  message.mutable_noise_sd()->Assign(model.noise_sd().begin(), model.noise_sd().end());
  for (int i = 0; i < skin::kQuantities; ++i) {
    const auto quantity = static_cast<skin::Quantity>(i);
    if (!model.uses(quantity, solver)) {
      continue;
    }
    const skin::Parameter& parameter = model[quantity];
    v1::Parameter& entry = (*message.mutable_parameters())[std::string(skin::name_of(quantity))];
    if (parameter.fitted()) {
      entry.mutable_fitted()->set_start(parameter.value);
      entry.mutable_fitted()->set_min(parameter.bounds.low);
      entry.mutable_fitted()->set_max(parameter.bounds.high);
    } else {
      entry.set_fixed(parameter.value);
    }
  }
  return message;
}

}  // namespace unscatter::server
