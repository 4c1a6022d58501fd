#pragma once

#include "server/runtime/job_call.h"
#include "unscatter/v1/monte_carlo.pb.h"

namespace unscatter::server {

/// Throws InvalidInput or OutOfResources before any work on the device.
v1::SimulateResponse simulate(Resources& resources, const v1::SimulateRequest& request,
                              const JobCall& call);

}  // namespace unscatter::server
