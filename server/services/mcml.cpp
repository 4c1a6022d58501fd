#include "server/services/mcml.h"

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/mcml/batch.h"
#include "wire/mcml.h"

namespace unscatter::server {

v1::SimulateResponse simulate(Resources& resources, const v1::SimulateRequest& request,
                              const JobCall& call) {
  const Stopwatch stopwatch;
  mcml::check_run_count(request.runs_size());

  v1::SimulateResponse response;
  response.set_seed(request.has_seed() ? request.seed() : mcml::draw_seed());
  std::vector<mcml::Run> runs;
  for (const v1::Run& asked : request.runs()) {
    v1::Run& used = *response.add_results()->mutable_run();
    used = wire::with_defaults(asked, runs.size(), resources.limits.max_photons);
    runs.push_back(
        in_context(fmt::format("run {}", runs.size() + 1), [&] { return wire::from_wire(used); }));
  }
  double kernel_seconds = 0;
  const std::vector<mcml::Result> results =
      walk_runs(resources, call, runs, response.seed(), kernel_seconds);
  for (int run = 0; run < response.results_size(); ++run) {
    wire::fill(*response.mutable_results(run), runs[run], results[run]);
  }
  sign(response, resources, kernel_seconds, stopwatch);
  return response;
}

}  // namespace unscatter::server
