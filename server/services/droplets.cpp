#include "server/services/droplets.h"

#include <fmt/format.h>

#include "core/droplets/camera/alignment.h"
#include "core/droplets/camera/fan.h"
#include "core/droplets/diagram_fit.h"
#include "core/droplets/mie/sphere.h"
#include "core/droplets/track.h"
#include "core/numerics/degrees.h"
#include "server/runtime/signature.h"
#include "wire/droplets.h"

namespace unscatter::server {
namespace {

constexpr int kMaxProbes = 4096;
constexpr int kDrawnOutlinePoints = 400;

std::vector<std::uint64_t> shape_of(const droplets::Sensor& sensor) {
  return {static_cast<std::uint64_t>(sensor.rows), static_cast<std::uint64_t>(sensor.columns)};
}

void check_probes(const v1::TraceOpticsRequest& request) {
  check_within("the number of probes", request.probes_size(), {.low = 0, .high = kMaxProbes});
  for (const v1::Direction& probe : request.probes()) {
    check_within("a probe's azimuth_deg", probe.azimuth_deg(), {.low = -90, .high = 90});
    check_within("a probe's elevation_deg", probe.elevation_deg(), {.low = -90, .high = 90});
  }
}

void align(droplets::Optics& optics, const v1::SummedFrame& summed, const JobCall& call,
           v1::TraceOpticsResponse& response) {
  const droplets::Alignment alignment =
      droplets::align(optics,
                      {.values = picture_from("summed.values", summed.values(), optics.sensor),
                       .channel = wire::given(
                           summed.channel() != v1::CHANNEL_UNSPECIFIED,
                           wire::from_enum<droplets::Channel>("summed.channel", summed.channel()))},
                      call.cancelled);
  optics = alignment.optics;
  response.mutable_alignment()->set_edge_rms_px(alignment.edge_rms_px);
  response.mutable_alignment()->set_edge_share(alignment.edge_share);
  response.mutable_notes()->Assign(alignment.notes.begin(), alignment.notes.end());
}

v1::ColourMaps colour_maps(const droplets::PixelMap& map, const droplets::Optics& optics,
                           const droplets::Colour& colour, const v1::TraceOpticsRequest& request) {
  v1::ColourMaps maps;
  *maps.mutable_azimuth_deg() = v1::make_array<float>(map.azimuth_deg, shape_of(optics.sensor));
  *maps.mutable_elevation_deg() = v1::make_array<float>(map.elevation_deg, shape_of(optics.sensor));
  *maps.mutable_irradiance() = v1::make_array<float>(map.irradiance, shape_of(optics.sensor));
  maps.set_peak_solid_angle_sr(map.peak_solid_angle_sr);
  maps.set_rays(map.rays);

  const droplets::OpticalTrain<double> train =
      droplets::train_of<double>(optics, colour.wavelength_nm);
  *maps.mutable_outline() = v1::array_of_rows<double>(
      droplets::outline_of(train, droplets::fan_of(train), kDrawnOutlinePoints));
  std::vector<std::array<double, 2>> landings;
  for (const v1::Direction& probe : request.probes()) {
    droplets::Ray<double> ray =
        train.launch(probe.azimuth_deg() * kDegree, std::sin(probe.elevation_deg() * kDegree));
    landings.push_back(train.follow(ray) == train.count ? train.screen.meet(ray)
                                                        : std::array<double, 2>{kNaN, kNaN});
  }
  *maps.mutable_landings_mm() = v1::array_of_rows<double>(landings);
  return maps;
}

/// As when lenses were left out.
bool spills_over(const v1::ColourMaps& maps, const droplets::Sensor& sensor) {
  const auto outline = v1::rows<droplets::Spot<double>, double>(maps.outline());
  return 2 * std::ranges::count_if(outline,
                                   [&](droplets::Spot<double> spot) {
                                     return spot.column < 0 || spot.column > sensor.columns ||
                                            spot.row < 0 || spot.row > sensor.rows;
                                   }) >
         std::ssize(outline);
}

droplets::Theory theory_from(const v1::FitDiagramsRequest& request) {
  droplets::Theory theory{.radii = wire::from_wire(request.radii())};
  for (const v1::Diagrams& colour : request.colours()) {
    const auto& angles = colour.scattering_angles_deg();
    theory.colours.push_back({.wavelength_nm = colour.wavelength_nm(),
                              .scatterer = wire::from_wire(colour.scatterer()),
                              .angles_deg = {angles.begin(), angles.end()},
                              .response = {.weights = {colour.sensor_weights().begin(),
                                                       colour.sensor_weights().end()}}});
  }
  droplets::check(theory);
  return theory;
}

std::vector<std::span<const float>> diagrams_from(const v1::FitDiagramsRequest& request) {
  const v1::Array& first = request.colours(0).intensities();
  const std::uint64_t count = whole_number(
      "the number of diagrams", first.shape().empty() ? 0 : static_cast<double>(first.shape(0)),
      {.low = 1, .high = droplets::DiagramFit::kMaxDiagrams});
  std::vector<std::span<const float>> diagrams;
  for (const v1::Diagrams& colour : request.colours()) {
    diagrams.push_back(wire::floats_of(
        fmt::format("colour {}: intensities", diagrams.size() + 1), colour.intensities(),
        {count, static_cast<std::uint64_t>(colour.scattering_angles_deg_size())}));
  }
  return diagrams;
}

}  // namespace

std::vector<float> picture_from(std::string_view field, const v1::Array& array,
                                const droplets::Sensor& sensor) {
  const std::span<const float> values = wire::floats_of(field, array, shape_of(sensor));
  return {values.begin(), values.end()};
}

std::vector<droplets::PixelMap> trace_maps(Resources& resources, const JobCall& call,
                                           const droplets::Optics& optics, std::uint64_t rays,
                                           double& kernel_seconds) {
  const Scheduler::Ticket memory =
      resources.scheduler.admit_memory(droplets::Tracing::device_bytes(optics));
  droplets::Tracing tracing(optics, rays, resources.engine->open_workspace(Priority::kBatch));
  kernel_seconds += run_job(resources, call, tracing);
  return tracing.maps();
}

v1::TraceOpticsResponse trace_optics(Resources& resources, const v1::TraceOpticsRequest& request,
                                     const JobCall& call) {
  const Stopwatch stopwatch;
  droplets::Optics optics = wire::from_wire(request.optics());
  const std::uint64_t rays = request.has_rays() ? request.rays() : droplets::Tracing::kDefaultRays;
  check_within("rays", static_cast<double>(rays), droplets::Tracing::kAllowedRays);
  check_probes(request);
  v1::TraceOpticsResponse response;
  if (request.has_summed()) {
    align(optics, request.summed(), call, response);
  }
  double kernel_seconds = 0;
  const std::vector<droplets::PixelMap> maps =
      trace_maps(resources, call, optics, rays, kernel_seconds);
  for (std::size_t i = 0; i < maps.size(); ++i) {
    *response.add_colours() = colour_maps(maps[i], optics, optics.colours[i], request);
  }
  if (spills_over(response.colours(0), optics.sensor)) {
    response.add_notes(
        fmt::format("most of the light's outline lies beside the sensor; are the optics' {} "
                    "surfaces all that they have?",
                    optics.surfaces.size()));
  }
  *response.mutable_used() = wire::to_wire(optics);
  sign(response, resources, kernel_seconds, stopwatch);
  return response;
}

v1::FitDiagramsResponse fit_diagrams(Resources& resources, const v1::FitDiagramsRequest& request,
                                     const JobCall& call) {
  const Stopwatch stopwatch;
  const droplets::Theory theory = theory_from(request);
  std::vector<std::span<const float>> diagrams = diagrams_from(request);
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
