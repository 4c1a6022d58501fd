#pragma once

#include <functional>

#include "core/base/version.h"
#include "core/droplets/camera/pixel_map.h"
#include "core/mcml/run.h"
#include "server/runtime/resources.h"
#include "wire/device.h"

namespace unscatter::server {

/// A result is held as numbers, as a message, and as the bytes that are sent.
inline constexpr std::uint64_t kResultCopies = 3;
/// Settings are converted, checked, kept in a plan, and echoed.
inline constexpr std::uint64_t kSettingsCopies = 8;

/// What a batch job knows of the call that asked for it.
struct JobCall {
  Call* call;
  std::function<bool()> cancelled;  ///< Also once the deadline has passed, or the server ends it.
  /// For the rest of the call. Throws as Scheduler::admit_memory does.
  std::function<void(std::uint64_t bytes)> claim_host_memory;
  std::function<void(const Progress&)> report;  ///< Empty for a unary call.
};

/// Runs a job to its end, turn by turn, and returns the seconds that it spent in kernels. Throws
/// Cancelled, or what the job throws.
double run_job(Resources& resources, const JobCall& call, Job& job);

/// Walks runs as a stage of a job, and adds to its `kernel_seconds`.
std::vector<mcml::Result> walk_runs(Resources& resources, const JobCall& call,
                                    std::vector<mcml::Run> runs, std::uint64_t seed,
                                    double& kernel_seconds);

/// Fills the fields that every job's response has.
template <class Response>
void sign(Response& response, const Resources& resources, double kernel_seconds,
          const Stopwatch& since_arrival) {
  response.set_version(version());
  *response.mutable_device() = wire::to_wire(resources.engine->info());
  response.mutable_timing()->set_kernel_seconds(kernel_seconds);
  response.mutable_timing()->set_server_seconds(since_arrival.seconds());
}

/// Traces rays as a stage of a job, and adds to its `kernel_seconds`.
std::vector<droplets::PixelMap> trace_maps(Resources& resources, const JobCall& call,
                                           const droplets::Optics& optics, std::uint64_t rays,
                                           double& kernel_seconds);

}  // namespace unscatter::server
