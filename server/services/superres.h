// Super-resolution's batch jobs. Both throw InvalidInput, Cancelled, or what the engine throws.
#pragma once

#include "server/runtime/job_call.h"
#include "unscatter/v1/superres.pb.h"

namespace unscatter::server {

v1::ResolveResponse resolve(Resources& resources, const v1::ResolveRequest& request,
                            const JobCall& call);

/// `read` is false once the client has sent all. `write` is called on another thread.
void resolve_series(Resources& resources, JobCall call,
                    const std::function<bool(v1::ResolveSeriesRequest&)>& read,
                    const std::function<void(const v1::ResolveSeriesResponse&)>& write);

}  // namespace unscatter::server
