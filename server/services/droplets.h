// The droplets' batch jobs. Each throws InvalidInput, Cancelled, or what the engine throws.
#pragma once

#include "server/runtime/job_call.h"
#include "unscatter/v1/droplets.pb.h"

namespace unscatter::server {

v1::TraceOpticsResponse trace_optics(Resources& resources, const v1::TraceOpticsRequest& request,
                                     const JobCall& call);
v1::FitDiagramsResponse fit_diagrams(Resources& resources, const v1::FitDiagramsRequest& request,
                                     const JobCall& call);
v1::ComputeMieResponse compute_mie(Resources& resources, const v1::ComputeMieRequest& request,
                                   const JobCall& call);

}  // namespace unscatter::server
