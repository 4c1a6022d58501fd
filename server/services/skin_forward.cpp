#include "core/skin/solvers/spectrum.h"
#include "server/runtime/signature.h"
#include "server/services/skin.h"
#include "wire/skin.h"
#include "wire/spectra.h"

namespace unscatter::server {
namespace {

using Stacks = std::vector<std::vector<mcml::Layer>>;

void describe_layers(const Stacks& stacks, v1::ForwardResponse& response) {
  const std::vector<std::vector<std::string>> names = {
      {"medium"}, {"epidermis", "dermis"}, {"epidermis", "upper_dermis", "lower_dermis"}};
  for (std::size_t i = 0; i < stacks[0].size(); ++i) {
    v1::LayerSpectra& layer = *response.add_layers();
    layer.set_name(names[stacks[0].size() - 1][i]);
    layer.set_thickness_cm(stacks[0][i].thickness_cm);
    layer.set_n(stacks[0][i].refractive_index);
    for (const std::vector<mcml::Layer>& stack : stacks) {
      layer.add_mua_per_cm(stack[i].mua_per_cm);
      layer.add_mus_per_cm(stack[i].mus_per_cm);
      layer.add_g(stack[i].anisotropy);
    }
  }
}

std::vector<mcml::Run> runs_through(const skin::Model& model, const Stacks& stacks,
                                    const v1::MonteCarloSettings& settings, const Limits& limits) {
  std::vector<mcml::Run> runs;
  for (const std::vector<mcml::Layer>& stack : stacks) {
    mcml::Run run = skin::run_through(model, stack);
    run.photons = settings.has_photons()
                      ? settings.photons()
                      : std::min(mcml::kPhotonsForATarget, limits.max_photons / stacks.size());
    run.target_standard_error =
        wire::given(settings.has_standard_error(), settings.standard_error());
    run.stream = runs.size();
    runs.push_back(std::move(run));
  }
  return runs;
}

}  // namespace

v1::ForwardResponse forward(Resources& resources, const v1::ForwardRequest& request,
                            const JobCall& call) {
  const Stopwatch stopwatch;
  const skin::Solver solver = from_wire(request.solver());
  const skin::Model model(from_wire(request.model()));
  model.check_suits(solver);
  whole_number("the number of wavelengths_nm", request.wavelengths_nm_size(),
               {.low = 1, .high = skin::kMaxBands});
  Stacks stacks;
  for (const double wavelength : request.wavelengths_nm()) {
    check_within("one of wavelengths_nm", wavelength, skin::kModelledNm);
    model.check_covers(wavelength);
    stacks.push_back(skin::layers_at(model, wavelength));
  }

  v1::ForwardResponse response;
  v1::ForwardRequest& used = *response.mutable_used();
  *used.mutable_wavelengths_nm() = request.wavelengths_nm();
  *used.mutable_model() = to_wire(model, solver);
  used.set_solver(to_wire(solver));
  describe_layers(stacks, response);

  const double gain = model[skin::Quantity::kGain].value;
  const double offset = model[skin::Quantity::kOffset].value;
  double kernel_seconds = 0;
  if (solver == skin::Solver::kMonteCarlo) {
    *used.mutable_monte_carlo() = with_defaults(request.monte_carlo(), model.probe().has_value());
    for (const mcml::Result& result : walk_runs(
             resources, call, runs_through(model, stacks, used.monte_carlo(), resources.limits),
             used.monte_carlo().seed(), kernel_seconds)) {
      const mcml::Estimate& seen = model.probe() ? result.fibres[0] : result.diffuse_reflectance;
      response.add_reflectance(gain * seen.value + offset);
      response.add_reflectance_se(gain * seen.standard_error);
    }
  } else {
    skin::SpectrumJob job(model, solver, std::move(stacks), resources.tables);
    run_job(resources, call, job);
    for (const double reflectance : job.reflectance()) {
      response.add_reflectance(gain * reflectance + offset);
    }
  }
  sign(response, resources, kernel_seconds, stopwatch);
  return response;
}

}  // namespace unscatter::server
