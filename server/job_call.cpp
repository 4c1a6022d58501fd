#include "server/job_call.h"

#include <chrono>

#include "server/step_clock.h"

namespace unscatter::server {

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
    resources.scheduler.take_turn([&](const Slice& slice) { done = job.advance(slice, clock); },
                                  call.cancelled);
  }
  if (call.report) {
    call.report(job.progress());
  }
  return clock.kernel_seconds();
}

}  // namespace unscatter::server
