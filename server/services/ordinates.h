#pragma once

#include "server/runtime/job_call.h"
#include "unscatter/v1/ordinates.pb.h"

namespace unscatter::server {

/// Throws InvalidInput, or refuses a problem that is too large, before any work on the device.
v1::SolveResponse solve(Resources& resources, const v1::SolveRequest& request, const JobCall& call);

}  // namespace unscatter::server
