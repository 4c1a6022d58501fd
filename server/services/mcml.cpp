#include "server/services/mcml.h"

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/mcml/batch.h"
#include "server/runtime/signature.h"
#include "unscatter/array.h"

namespace unscatter::server {
namespace {

mcml::Layer layer_from(const v1::Layer& layer) {
  if (!layer.has_thickness_cm()) {
    throw InvalidInput("thickness_cm is missing; expected a length, or infinity");
  }
  if (!layer.has_g() && layer.mus_per_cm() > 0) {
    throw InvalidInput("g is missing; expected -1 to 1 in a layer that scatters");
  }
  return {.refractive_index = layer.n(),
          .mua_per_cm = layer.mua_per_cm(),
          .mus_per_cm = layer.mus_per_cm(),
          .anisotropy = layer.g(),
          .thickness_cm = layer.thickness_cm()};
}

v1::Run run_with_defaults(v1::Run run, std::uint32_t place, const Limits& limits) {
  if (!run.has_n_above()) {
    run.set_n_above(1);
  }
  if (!run.has_n_below()) {
    run.set_n_below(1);
  }
  if (!run.has_photons() && run.has_target_standard_error()) {
    run.set_photons(std::min(mcml::kPhotonsForATarget, limits.max_photons));
  }
  if (!run.has_max_steps()) {
    run.set_max_steps(mcml::Run().max_steps);
  }
  if (!run.has_stream()) {
    run.set_stream(place);
  }
  if (run.beam().shape() == v1::BEAM_SHAPE_UNSPECIFIED) {
    run.mutable_beam()->set_shape(v1::BEAM_SHAPE_PENCIL);
  }
  if (run.roulette() == v1::ROULETTE_UNSPECIFIED) {
    run.set_roulette(v1::ROULETTE_FAST);
  }
  if (run.target_result() == v1::TARGET_RESULT_UNSPECIFIED) {
    run.set_target_result(v1::TARGET_RESULT_DIFFUSE_REFLECTANCE);
  }
  return run;
}

mcml::Run run_from(const v1::Run& run) {
  wire::check_known("roulette", run.roulette());
  mcml::Run ours{
      .index_above = run.n_above(),
      .index_below = run.n_below(),
      .beam = {.shape = wire::from_enum<mcml::BeamShape>("beam.shape", run.beam().shape()),
               .radius_cm = run.beam().radius_cm(),
               .numerical_aperture = wire::given(run.beam().has_numerical_aperture(),
                                                 run.beam().numerical_aperture())},
      .grid = {.dz_cm = run.grid().dz_cm(),
               .dr_cm = run.grid().dr_cm(),
               .depths = run.grid().nz(),
               .rings = run.grid().nr(),
               .angles = run.grid().na()},
      .photons = run.photons(),
      .target_standard_error =
          wire::given(run.has_target_standard_error(), run.target_standard_error()),
      .target_result = wire::from_enum<mcml::TargetResult>("target_result", run.target_result()),
      .mcml_roulette = run.roulette() == v1::ROULETTE_MCML,
      .max_steps = run.max_steps(),
      .stream = run.stream()};
  for (const v1::Layer& layer : run.layers()) {
    ours.layers.push_back(in_context(fmt::format("layer {}", ours.layers.size() + 1),
                                     [&] { return layer_from(layer); }));
  }
  for (const v1::Fibre& fibre : run.fibres()) {
    ours.fibres.push_back({.distance_cm = fibre.distance_cm(),
                           .radius_cm = fibre.radius_cm(),
                           .numerical_aperture = wire::given(fibre.has_numerical_aperture(),
                                                             fibre.numerical_aperture()),
                           .below = fibre.below()});
  }
  for (const mcml::ProfileInfo& profile : mcml::kProfiles) {
    if (v1::switch_named(run.profiles(), profile.name)) {
      ours.profiles.add(profile.profile);
    }
  }
  return ours;
}

void fill_result(v1::RunResult& message, const mcml::Run& run, const mcml::Result& result) {
  message.set_photons(result.photons);
  message.set_specular_reflectance(result.specular_reflectance);
  message.set_diffuse_reflectance(result.diffuse_reflectance.value);
  message.set_diffuse_reflectance_se(result.diffuse_reflectance.standard_error);
  message.set_absorbed_fraction(result.absorbed_fraction.value);
  message.set_absorbed_fraction_se(result.absorbed_fraction.standard_error);
  message.set_transmittance(result.transmittance.value);
  message.set_transmittance_se(result.transmittance.standard_error);
  message.set_unfinished_fraction(result.unfinished_fraction);
  message.set_roulette_threshold(result.roulette_threshold);
  for (const mcml::Estimate& collected : result.fibres) {
    v1::FibreResult& fibre = *message.add_fibres();
    fibre.set_collected_fraction(collected.value);
    fibre.set_collected_fraction_se(collected.standard_error);
  }
  for (const mcml::ProfileInfo& profile : mcml::kProfiles) {
    if (run.profiles.has(profile.profile)) {
      v1::mutable_array_named(*message.mutable_profiles(), profile.name) =
          v1::make_array<double>(result.profiles.at(profile.profile), mcml::shape_of(run, profile));
    }
  }
}

}  // namespace

v1::SimulateResponse simulate(Resources& resources, const v1::SimulateRequest& request,
                              const JobCall& call) {
  const Stopwatch stopwatch;
  mcml::check_run_count(request.runs_size());

  v1::SimulateResponse response;
  response.set_seed(request.has_seed() ? request.seed() : mcml::draw_seed());
  std::vector<mcml::Run> runs;
  for (const v1::Run& asked : request.runs()) {
    v1::Run& used = *response.add_results()->mutable_run();
    used = run_with_defaults(asked, runs.size(), resources.limits);
    runs.push_back(
        in_context(fmt::format("run {}", runs.size() + 1), [&] { return run_from(used); }));
  }
  double kernel_seconds = 0;
  const std::vector<mcml::Result> results =
      walk_runs(resources, call, runs, response.seed(), kernel_seconds);
  for (int run = 0; run < response.results_size(); ++run) {
    fill_result(*response.mutable_results(run), runs[run], results[run]);
  }
  sign(response, resources, kernel_seconds, stopwatch);
  return response;
}

}  // namespace unscatter::server
