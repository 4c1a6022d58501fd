#pragma once

#include <functional>

#include "server/resources.h"

namespace unscatter::server {

/// What a batch job knows of the call that asked for it.
struct JobCall {
  std::function<bool()> cancelled;              ///< Also once the deadline has passed.
  std::function<void(const Progress&)> report;  ///< Empty for a unary call.
};

/// Runs a job to its end, turn by turn, and returns the seconds that it spent in kernels. Throws
/// Cancelled, or what the job throws.
double run_job(Resources& resources, const JobCall& call, Job& job);

}  // namespace unscatter::server
