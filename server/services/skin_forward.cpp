#include <fmt/format.h>

#include "core/skin/solvers/spectrum.h"
#include "server/services/skin.h"
#include "wire/enums.h"
#include "wire/fields.h"
#include "wire/skin.h"
#include "wire/skin_spectra.h"

namespace unscatter::server {
namespace {

std::vector<mcml::Run> runs_through(const skin::Model& model, const skin::Stacks& stacks,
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
  call.claim_host_memory(kSettingsCopies * request.model().ByteSizeLong());
  const auto solver = wire::from_enum<skin::Solver>("solver", request.solver());
  const skin::Model model(wire::from_wire(request.model()));
  model.check_suits(solver);
  whole_number("the number of wavelengths_nm", request.wavelengths_nm_size(),
               {.low = 1, .high = skin::kMaxBands});
  skin::Stacks stacks = skin::stacks_at(model, wire::list_of(request.wavelengths_nm()));

  v1::ForwardResponse response;
  v1::ForwardRequest& used = *response.mutable_used();
  *used.mutable_wavelengths_nm() = request.wavelengths_nm();
  *used.mutable_model() = wire::to_wire(model.spelled_out(solver));
  used.set_solver(wire::to_enum(solver));
  wire::fill(response, stacks);

  double kernel_seconds = 0;
  if (solver == skin::Solver::kMonteCarlo) {
    *used.mutable_monte_carlo() =
        wire::with_defaults(request.monte_carlo(), model.probe().has_value());
    int noted = 0;
    for (const mcml::Result& result : walk_runs(
             resources, call, runs_through(model, stacks, used.monte_carlo(), resources.limits),
             used.monte_carlo().seed(), kernel_seconds)) {
      const mcml::Estimate seen = skin::measured_reflectance(model, result);
      response.add_reflectance(seen.value);
      response.add_reflectance_se(seen.standard_error);
      if (!result.notes.empty() && noted++ == 0) {
        response.add_notes(fmt::format("at {:g} nm, {}",
                                       request.wavelengths_nm(response.reflectance_size() - 1),
                                       fmt::join(result.notes, "; ")));
      }
    }
    if (noted > 1) {
      response.add_notes(fmt::format("{} more wavelengths have such notes", noted - 1));
    }
  } else {
    skin::SpectrumJob job(model, solver, std::move(stacks), resources.tables);
    run_job(resources, call, job);
    wire::assign(response.mutable_reflectance(), job.reflectance());
  }
  sign(response, resources, kernel_seconds, stopwatch);
  return response;
}

}  // namespace unscatter::server
