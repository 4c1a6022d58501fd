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
  // An element's 20 bytes become its faces, neighbours and matrices.
  constexpr std::uint64_t kSetupGrowth = 32;
  call.claim_host_memory(kSetupGrowth * request.mesh().ByteSizeLong());
  const ordinates::Setup setup(wire::from_wire(request.mesh()), settings);

  // A longer basis saves sweeps, but others need the device too.
  const std::uint64_t basis_bytes = kMebibyte * std::min(resources.limits.max_memory_mib / 2, 8192);
  const int basis_size = ordinates::Solver::basis_size(setup, basis_bytes);
  const Scheduler::Ticket memory =
      resources.scheduler.admit_memory(ordinates::Solver::device_bytes(setup, basis_size));
  call.claim_host_memory(ordinates::Transport::planning_bytes(setup));
  Scheduler::Ticket lagged;
  ordinates::Solver solver(
      setup, resources.engine->open_workspace(Priority::kBatch), basis_size, call.cancelled,
      [&](std::uint64_t bytes) { lagged = resources.scheduler.admit_memory(bytes); });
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
