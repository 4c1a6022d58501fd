// The droplets' batch jobs. Each throws InvalidInput, Cancelled, or what the engine throws.
#pragma once

#include "core/droplets/camera/pixel_map.h"
#include "server/runtime/job_call.h"
#include "unscatter/v1/droplets.pb.h"

namespace unscatter::server {

v1::TraceOpticsResponse trace_optics(Resources& resources, const v1::TraceOpticsRequest& request,
                                     const JobCall& call);
v1::FitDiagramsResponse fit_diagrams(Resources& resources, const v1::FitDiagramsRequest& request,
                                     const JobCall& call);
v1::ComputeMieResponse compute_mie(Resources& resources, const v1::ComputeMieRequest& request,
                                   const JobCall& call);

/// Traces rays as a stage of a call, and adds to its `kernel_seconds`.
std::vector<droplets::PixelMap> trace_maps(Resources& resources, const JobCall& call,
                                           const droplets::Optics& optics, std::uint64_t rays,
                                           double& kernel_seconds);

/// An array with a value for each of the sensor's pixels.
std::vector<float> picture_from(std::string_view field, const v1::Array& array,
                                const droplets::Sensor& sensor);

}  // namespace unscatter::server
