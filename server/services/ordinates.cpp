#include "server/services/ordinates.h"

#include <fmt/format.h>

#include "core/ordinates/solver.h"
#include "wire/ordinates.h"

namespace unscatter::server {

v1::SolveResponse solve(Resources& resources, const v1::SolveRequest& request,
                        const JobCall& call) {
  const Stopwatch stopwatch;
  v1::SolveResponse response;
  const ordinates::Settings settings = wire::from_wire(request.settings());
  *response.mutable_used() = wire::to_wire(settings);
  // A region's g has no default, so one that was left out stays out.
  *response.mutable_used()->mutable_regions() = request.settings().regions();
  const ordinates::Setup setup(wire::from_wire(request.mesh()), settings);

  // A longer basis saves sweeps, but others need the device too.
  const std::uint64_t basis_bytes = kMebibyte * std::min(resources.limits.max_memory_mib / 2, 8192);
  const int basis_size = ordinates::Solver::basis_size(setup, basis_bytes);
  const Scheduler::Ticket memory =
      resources.scheduler.admit_memory(ordinates::Solver::device_bytes(setup, basis_size));
  ordinates::Solver solver(setup, resources.engine->open_workspace(Priority::kBatch), basis_size,
                           call.cancelled);
  try {
    const double kernel_seconds = run_job(resources, call, solver);
    wire::fill(response, solver.result());
    if (!request.settings().has_refractive_index()) {
      response.add_notes(
          "no refractive_index is given, so it is 1 and the surface reflects nothing; tissue in "
          "air has about 1.37");
    }
    sign(response, resources, kernel_seconds, stopwatch);
  } catch (const ordinates::NotConverged& error) {
    throw Refusal(Code::kOutOfRange, fmt::format("{}; raise max_sweeps", error.what()));
  }
  return response;
}

}  // namespace unscatter::server
