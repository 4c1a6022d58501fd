#pragma once

#include <functional>

#include "core/mcml/run.h"
#include "server/runtime/resources.h"

namespace unscatter::server {

/// What a batch job knows of the call that asked for it.
struct JobCall {
  Call* call;
  std::function<bool()> cancelled;  ///< Also once the deadline has passed, or the server ends it.
  std::function<void(const Progress&)> report;  ///< Empty for a unary call.
};

/// Runs a job to its end, turn by turn, and returns the seconds that it spent in kernels. Throws
/// Cancelled, or what the job throws.
double run_job(Resources& resources, const JobCall& call, Job& job);

/// Walks runs as a stage of a job, and adds to its `kernel_seconds`.
std::vector<mcml::Result> walk_runs(Resources& resources, const JobCall& call,
                                    std::vector<mcml::Run> runs, std::uint64_t seed,
                                    double& kernel_seconds);

}  // namespace unscatter::server
