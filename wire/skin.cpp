#include "wire/skin.h"

#include <cmath>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/skin/fit/flags.h"
#include "server/runtime/signature.h"
#include "unscatter/model_parts.h"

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
              same(skin::kDermalBandsMissing, v1::PIXEL_FLAG_DERMAL_BANDS_MISSING) &&
              same(skin::kOtherAtBound, v1::PIXEL_FLAG_OTHER_AT_BOUND) &&
              same(skin::kConfounded, v1::PIXEL_FLAG_CONFOUNDED) &&
              same(skin::kNotSkin, v1::PIXEL_FLAG_NOT_SKIN) &&
              same(skin::kMostlyPrior, v1::PIXEL_FLAG_MOSTLY_PRIOR));

}  // namespace

skin::Solver from_wire(v1::Solver solver) {
  return wire::from_enum<skin::Solver>("solver", solver);
}

v1::Solver to_wire(skin::Solver solver) {
  return wire::to_enum<v1::Solver>(solver);
}

skin::ModelSettings from_wire(const v1::SkinModel& model) {
  skin::ModelSettings settings{
      .preset = wire::from_enum<skin::Preset>("model.preset", model.preset()),
      .priors = wire::given(model.priors() != v1::PRIORS_UNSPECIFIED,
                            wire::from_enum<skin::Priors>("model.priors", model.priors())),
      .window_min_nm = wire::given(model.has_window_min_nm(), model.window_min_nm()),
      .window_max_nm = wire::given(model.has_window_max_nm(), model.window_max_nm()),
      .noise_sd = {model.noise_sd().begin(), model.noise_sd().end()}};
  for (const auto& [name, parameter] : model.parameters()) {
    if (parameter.has_fixed()) {
      settings.parameters[name] = parameter.fixed();
    } else if (parameter.has_fitted()) {
      const v1::Parameter::Fitted& fitted = parameter.fitted();
      settings.parameters[name] = skin::Fitted{
          .start = wire::given(fitted.has_start(), fitted.start()),
          .min = wire::given(fitted.has_min(), fitted.min()),
          .max = wire::given(fitted.has_max(), fitted.max()),
          .prior_centre = wire::given(fitted.has_prior_centre(), fitted.prior_centre()),
          .prior_sd = wire::given(fitted.has_prior_sd(), fitted.prior_sd())};
    } else {
      throw InvalidInput(
          fmt::format("model.parameters[{}] is empty; expected fixed or fitted", quote(name)));
    }
  }
  for (const auto& [name, each] : model.chromophores()) {
    settings.chromophores[name] = {
        .wavelengths_nm = {each.wavelengths_nm().begin(), each.wavelengths_nm().end()},
        .absorption_per_cm = {each.absorption_per_cm().begin(), each.absorption_per_cm().end()},
        .in_epidermis = each.in_epidermis()};
  }
  if (const v1::Probe& probe = model.probe(); model.has_probe()) {
    settings.probe = {.distance_cm = probe.distance_cm(),
                      .source_radius_cm = probe.source_radius_cm(),
                      .detector_radius_cm = probe.detector_radius_cm(),
                      .numerical_aperture =
                          wire::given(probe.has_numerical_aperture(), probe.numerical_aperture()),
                      .index_above = probe.has_n_above() ? probe.n_above() : 1};
  }
  return settings;
}

skin::UnmixSettings from_wire(const v1::Unmixing& unmixing) {
  skin::UnmixSettings settings{
      .chromophores = {unmixing.chromophores().begin(), unmixing.chromophores().end()}};
  for (const v1::Unmixing::Window& window : unmixing.windows()) {
    settings.windows_nm.push_back({.low = window.min_nm(), .high = window.max_nm()});
  }
  return settings;
}

v1::SkinModel to_wire(const skin::Model& model, skin::Solver solver) {
  v1::SkinModel message;
  message.set_preset(wire::to_enum<v1::SkinPreset>(model.preset()));
  message.set_priors(wire::to_enum<v1::Priors>(model.priors()));
  message.set_window_min_nm(model.window_nm().low);
  message.set_window_max_nm(model.window_nm().high);
  message.mutable_noise_sd()->Assign(model.noise_sd().begin(), model.noise_sd().end());
  v1::set_absorbers_and_probe(message, model.chromophores(), model.probe());
  for (const skin::Quantity quantity : model.quantities(solver)) {
    const skin::Parameter& parameter = model[quantity];
    v1::Parameter& entry = (*message.mutable_parameters())[parameter.name];
    if (parameter.fitted()) {
      entry.mutable_fitted()->set_start(parameter.value);
      entry.mutable_fitted()->set_min(parameter.bounds.low);
      entry.mutable_fitted()->set_max(parameter.bounds.high);
      if (const std::optional<skin::Prior>& prior = parameter.prior) {
        entry.mutable_fitted()->set_prior_centre(prior->centre);
        entry.mutable_fitted()->set_prior_sd(prior->sd);
      } else if (model.priors() == skin::Priors::kDefault) {
        entry.mutable_fitted()->set_prior_sd(HUGE_VAL);
      }
    } else {
      entry.set_fixed(parameter.value);
    }
  }
  return message;
}

}  // namespace unscatter::server
