#include "server/runtime/job_call.h"

#include <chrono>

#include <fmt/format.h>

#include "core/mcml/simulation/simulation.h"
#include "server/monitoring/step_clock.h"

namespace unscatter::server {

namespace {

void check_photons(std::span<const mcml::Run> runs, const Limits& limits) {
  std::uint64_t photons = 0;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    photons += runs[run].photons;
    if (photons > limits.max_photons) {
      throw InvalidInput(
          fmt::format("by run {}, photons sum to {}; this server takes at most {} in one call",
                      run + 1, photons, limits.max_photons));
    }
  }
}

}  // namespace

double run_job(Resources& resources, const JobCall& call, Job& job) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kReportPeriod(100);

  StepClock clock(resources.metrics);
  Clock::time_point next_report = Clock::now();
  for (bool done = false; !done;) {
    // Outside the turn, so that a client that does not read holds up nobody else.
    if (call.report && Clock::now() >= next_report) {
      call.report(job.progress());
      next_report = Clock::now() + kReportPeriod;
    }
    call.call->set_progress(job.progress());
    const Stopwatch waiting;
    resources.scheduler.take_turn(
        [&](const Slice& slice) {
          resources.metrics.record_wait(Queue::kJobs, waiting.seconds());
          done = job.advance(slice, clock);
        },
        call.cancelled);
  }
  if (call.report) {
    call.report(job.progress());
  }
  return clock.kernel_seconds();
}

std::vector<mcml::Result> walk_runs(Resources& resources, const JobCall& call,
                                    std::vector<mcml::Run> runs, std::uint64_t seed,
                                    double& kernel_seconds) {
  const std::uint64_t table_bytes = mcml::Batch::check_and_measure(runs);
  check_photons(runs, resources.limits);
  std::uint64_t values = 0;
  for (const mcml::Run& run : runs) {
    constexpr std::uint64_t kValuesOfARun = 100;
    values +=
        kValuesOfARun + mcml::profile_values(run) + (10 * (run.layers.size() + run.fibres.size()));
  }
  // The tables are planned and then gathered, and the tallies fetched and turned into results.
  call.claim_host_memory((2 * table_bytes) + (sizeof(double) * kResultCopies * values));
  mcml::Batch batch(std::move(runs), seed);
  const Scheduler::Ticket memory =
      resources.scheduler.admit_memory(table_bytes + resources.engine->walker_bytes(batch));
  mcml::Simulation simulation(*resources.engine, std::move(batch));
  kernel_seconds += run_job(resources, call, simulation);
  resources.metrics.count_photons(simulation.progress().done);
  std::vector<mcml::Result> results(simulation.batch().runs.size());
  for (std::size_t run = 0; run < results.size(); ++run) {
    results[run] = simulation.result(run);
  }
  return results;
}

std::vector<droplets::PixelMap> trace_maps(Resources& resources, const JobCall& call,
                                           const droplets::Optics& optics, std::uint64_t rays,
                                           double& kernel_seconds) {
  const Scheduler::Ticket memory =
      resources.scheduler.admit_memory(droplets::Tracing::device_bytes(optics));
  droplets::Tracing tracing(optics, rays, resources.engine->open_workspace(Priority::kBatch));
  kernel_seconds += run_job(resources, call, tracing);
  return tracing.maps();
}

}  // namespace unscatter::server
