#include <fmt/format.h>

#include "core/imaging/response_matrix.h"
#include "core/skin/solvers/spectrum.h"
#include "server/services/skin.h"
#include "wire/enums.h"
#include "wire/fields.h"
#include "wire/imaging.h"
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

/// Where the skin is solved, and what the bands make of that.
ResponseMatrix instrument_of(const v1::ForwardRequest& request) {
  const MeasuredResponses responses = wire::from_wire(request.responses());
  responses.check_are_for(request.wavelengths_nm_size());
  std::vector<BandResponse> bands;
  for (int band = 0; const double nm : request.wavelengths_nm()) {
    bands.push_back(responses.bands.empty() ? BandResponse(Band{nm}, skin::kModelledNm)
                                            : responses.of_band(band++, nm, skin::kModelledNm));
  }
  return sample_responses(bands, [](double nm) { return nm < 620 ? 2.0 : 5.0; });
}

void note_on_walks(v1::ForwardResponse& response, const std::vector<mcml::Result>& results,
                   const std::vector<double>& wavelengths_nm) {
  int noted = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!results[i].notes.empty() && noted++ == 0) {
      response.add_notes(
          fmt::format("at {:g} nm, {}", wavelengths_nm[i], fmt::join(results[i].notes, "; ")));
    }
  }
  if (noted > 1) {
    response.add_notes(fmt::format("{} more wavelengths have such notes", noted - 1));
  }
}

}  // namespace

v1::ForwardResponse forward(Resources& resources, const v1::ForwardRequest& request,
                            const JobCall& call) {
  const Stopwatch stopwatch;
  call.claim_host_memory(kSettingsCopies * request.ByteSizeLong());
  const auto solver = wire::from_enum<skin::Solver>("solver", request.solver());
  const skin::Model model(wire::from_wire(request.model()));
  model.check_suits(solver);
  whole_number("the number of wavelengths_nm", request.wavelengths_nm_size(),
               {.low = 1, .high = skin::kMaxBands});

  v1::ForwardResponse response;
  v1::ForwardRequest& used = *response.mutable_used();
  *used.mutable_wavelengths_nm() = request.wavelengths_nm();
  *used.mutable_model() = wire::to_wire(model.spelled_out(solver));
  used.set_solver(wire::to_enum(solver));
  wire::fill(response, skin::stacks_at(model, wire::list_of(request.wavelengths_nm())));
  if (request.has_responses()) {
    *used.mutable_responses() = request.responses();
  }
  const ResponseMatrix instrument = instrument_of(request);
  std::vector<double> wavelengths(instrument.samples.size());
  std::ranges::transform(instrument.samples, wavelengths.begin(), &BandResponse::centre_nm);
  skin::Stacks stacks = skin::stacks_at(model, wavelengths);

  double kernel_seconds = 0;
  if (solver == skin::Solver::kMonteCarlo) {
    *used.mutable_monte_carlo() =
        wire::with_defaults(request.monte_carlo(), model.probe().has_value());
    const std::vector<mcml::Result> results = walk_runs(
        resources, call, runs_through(model, stacks, used.monte_carlo(), resources.limits),
        used.monte_carlo().seed(), kernel_seconds);
    std::vector<double> values;
    std::vector<double> variances;
    for (const mcml::Result& result : results) {
      const mcml::Estimate seen = skin::measured_reflectance(model, result);
      values.push_back(seen.value);
      variances.push_back(seen.standard_error * seen.standard_error);
    }
    wire::assign(response.mutable_reflectance(), instrument.apply(values));
    for (const double variance : instrument.apply(variances, 2)) {
      response.add_reflectance_se(std::sqrt(variance));
    }
    note_on_walks(response, results, wavelengths);
  } else {
    skin::SpectrumJob job(model, solver, std::move(stacks), resources.tables);
    run_job(resources, call, job);
    wire::assign(response.mutable_reflectance(), instrument.apply(job.reflectance()));
  }
  sign(response, resources, kernel_seconds, stopwatch);
  return response;
}

}  // namespace unscatter::server
