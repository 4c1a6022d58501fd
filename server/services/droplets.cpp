#include "server/services/droplets.h"

#include <fmt/format.h>

#include "core/droplets/camera/alignment.h"
#include "core/droplets/diagram_fit.h"
#include "core/droplets/mie/sphere.h"
#include "core/droplets/track.h"
#include "wire/droplets.h"
#include "wire/enums.h"
#include "wire/fields.h"

namespace unscatter::server {
namespace {

void align(droplets::Optics& optics, const v1::SummedFrame& summed, const JobCall& call,
           v1::TraceOpticsResponse& response) {
  const droplets::Alignment alignment = droplets::align(
      optics,
      {.values = wire::picture_from("summed.values", summed.values(), optics.sensor),
       .channel =
           wire::given(summed.channel() != v1::CHANNEL_UNSPECIFIED,
                       wire::from_enum<droplets::Channel>("summed.channel", summed.channel()))},
      call.cancelled);
  optics = alignment.optics;
  response.mutable_alignment()->set_edge_rms_px(alignment.edge_rms_px);
  response.mutable_alignment()->set_edge_share(alignment.edge_share);
  response.mutable_notes()->Assign(alignment.notes.begin(), alignment.notes.end());
}

}  // namespace

v1::TraceOpticsResponse trace_optics(Resources& resources, const v1::TraceOpticsRequest& request,
                                     const JobCall& call) {
  const Stopwatch stopwatch;
  droplets::Optics optics = wire::from_wire(request.optics());
  const std::uint64_t rays = request.has_rays() ? request.rays() : droplets::Tracing::kDefaultRays;
  check_within("rays", static_cast<double>(rays), droplets::Tracing::kAllowedRays);
  const std::vector<droplets::Direction> probes = wire::probes_from(request);
  v1::TraceOpticsResponse response;
  if (request.has_summed()) {
    align(optics, request.summed(), call, response);
  }
  double kernel_seconds = 0;
  const std::vector<droplets::PixelMap> maps =
      trace_maps(resources, call, optics, rays, kernel_seconds);
  for (std::size_t i = 0; i < maps.size(); ++i) {
    const droplets::Footprint footprint(optics, optics.colours[i].wavelength_nm, probes);
    *response.add_colours() = wire::to_wire(maps[i], footprint, optics.sensor);
    if (i == 0 && footprint.mostly_misses(optics.sensor)) {
      response.add_notes(
          fmt::format("most of the light's outline lies beside the sensor; are the optics' {} "
                      "surfaces all that they have?",
                      optics.surfaces.size()));
    }
  }
  *response.mutable_used() = wire::to_wire(optics);
  sign(response, resources, kernel_seconds, stopwatch);
  return response;
}

v1::FitDiagramsResponse fit_diagrams(Resources& resources, const v1::FitDiagramsRequest& request,
                                     const JobCall& call) {
  const Stopwatch stopwatch;
  const droplets::Theory theory = wire::from_wire(request);
  std::vector<std::span<const float>> diagrams = wire::diagrams_from(request);
  const Scheduler::Ticket memory =
      resources.scheduler.admit_memory(droplets::DiagramFit::device_bytes(theory));
  droplets::DiagramFit fit(theory, std::move(diagrams),
                           resources.engine->open_workspace(Priority::kBatch));
  const double kernel_seconds = run_job(resources, call, fit);

  v1::FitDiagramsResponse response;
  *response.mutable_used() = request;
  for (v1::Diagrams& colour : *response.mutable_used()->mutable_colours()) {
    colour.clear_intensities();
  }
  for (const droplets::Sizing& sizing :
       request.track() ? droplets::tracked(fit.sizings(), call.cancelled) : fit.sizings()) {
    *response.add_sizings() = wire::to_wire(sizing, request.solutions());
  }
  sign(response, resources, kernel_seconds, stopwatch);
  return response;
}

v1::ComputeMieResponse compute_mie(Resources& resources, const v1::ComputeMieRequest& request,
                                   const JobCall& /*call*/) {
  const Stopwatch stopwatch;
  droplets::check_wavelength(request.wavelength_nm());
  const auto& angles = request.scattering_angles_deg();
  const droplets::Scattering scattering = droplets::scatter(
      droplets::size_parameter(request.radius_nm(), request.wavelength_nm()),
      {request.index(), request.absorption_index()}, std::vector(angles.begin(), angles.end()));
  v1::ComputeMieResponse response;
  *response.mutable_used() = request;
  response.set_extinction_efficiency(scattering.extinction);
  response.set_scattering_efficiency(scattering.scattering);
  response.set_g(scattering.anisotropy);
  *response.mutable_s1() = v1::array_of_rows<double>(scattering.perpendicular);
  *response.mutable_s2() = v1::array_of_rows<double>(scattering.parallel);
  sign(response, resources, 0, stopwatch);
  return response;
}

}  // namespace unscatter::server
