#include "wire/droplets.h"

#include <fmt/format.h>

#include "core/droplets/diagram_fit.h"
#include "wire/enums.h"
#include "wire/fields.h"

namespace unscatter::wire {
namespace {

/// `otherwise` for an empty list.
template <std::size_t N>
std::array<double, N> listed(std::string_view field,
                             const google::protobuf::RepeatedField<double>& list,
                             std::array<double, N> otherwise) {
  if (!list.empty() && list.size() != N) {
    throw InvalidInput(fmt::format("{} has {} numbers; expected {}", field, list.size(), N));
  }
  std::ranges::copy(list, otherwise.begin());
  return otherwise;
}

std::vector<std::uint64_t> shape_of(const droplets::Sensor& sensor) {
  return {static_cast<std::uint64_t>(sensor.rows), static_cast<std::uint64_t>(sensor.columns)};
}

droplets::Surface surface_from(const v1::Surface& surface) {
  return {.position_mm = surface.position_mm(),
          .radius_mm = surface.radius_mm(),
          .glass = from_enum<droplets::Glass>("glass", surface.glass()),
          .index = given(surface.has_index(), surface.index()),
          .diameter_mm = given(surface.has_diameter_mm(), surface.diameter_mm()),
          .width_mm = given(surface.has_width_mm(), surface.width_mm()),
          .height_mm = given(surface.has_height_mm(), surface.height_mm())};
}

v1::Surface surface_to(const droplets::Surface& ours) {
  v1::Surface surface;
  surface.set_position_mm(ours.position_mm);
  surface.set_radius_mm(ours.radius_mm);
  if (ours.index) {
    surface.set_index(*ours.index);
  } else {
    surface.set_glass(to_enum(ours.glass));
  }
  if (ours.diameter_mm) {
    surface.set_diameter_mm(*ours.diameter_mm);
  }
  if (ours.width_mm) {
    surface.set_width_mm(*ours.width_mm);
  }
  if (ours.height_mm) {
    surface.set_height_mm(*ours.height_mm);
  }
  return surface;
}

droplets::Sensor sensor_from(const v1::Sensor& sensor, const droplets::Sensor& otherwise) {
  return {.centre_mm = listed("centre_mm", sensor.centre_mm(), otherwise.centre_mm),
          .roll_deg = sensor.roll_deg(),
          .columns = sensor.has_columns() ? clamped(sensor.columns()) : otherwise.columns,
          .rows = sensor.has_rows() ? clamped(sensor.rows()) : otherwise.rows,
          .pixel_mm = sensor.has_pixel_mm() ? sensor.pixel_mm() : otherwise.pixel_mm};
}

droplets::Colour colour_from(const v1::Colour& colour) {
  if (!colour.has_beam_azimuth_deg()) {
    throw InvalidInput(
        "beam_azimuth_deg is missing; expected 90 or -90 for a laser across the axis");
  }
  const auto [low, high] = listed<2>("elevation_deg", colour.elevation_deg(), {-90, 90});
  return {.channel = from_required_enum<droplets::Channel>("channel", colour.channel()),
          .wavelength_nm = colour.wavelength_nm(),
          .beam_azimuth_deg = colour.beam_azimuth_deg(),
          .elevation_deg = {.low = low, .high = high}};
}

}  // namespace

droplets::Optics from_wire(const v1::Optics& optics) {
  droplets::Optics ours =
      optics.preset().empty() ? droplets::Optics{} : droplets::preset(optics.preset());
  if (!optics.surfaces().empty()) {
    ours.surfaces.resize(optics.surfaces_size());
    std::ranges::transform(optics.surfaces(), ours.surfaces.begin(), surface_from);
  }
  if (!optics.colours().empty()) {
    ours.colours.resize(optics.colours_size());
    std::ranges::transform(optics.colours(), ours.colours.begin(), colour_from);
  }
  ours.sensor = sensor_from(optics.sensor(), ours.sensor);
  ours.droplet_mm = listed("droplet_mm", optics.droplet_mm(), ours.droplet_mm);
  droplets::check(ours);
  return ours;
}

v1::Optics to_wire(const droplets::Optics& optics) {
  v1::Optics message;
  for (const droplets::Surface& surface : optics.surfaces) {
    *message.add_surfaces() = surface_to(surface);
  }
  v1::Sensor& sensor = *message.mutable_sensor();
  assign(sensor.mutable_centre_mm(), optics.sensor.centre_mm);
  sensor.set_roll_deg(optics.sensor.roll_deg);
  sensor.set_columns(optics.sensor.columns);
  sensor.set_rows(optics.sensor.rows);
  sensor.set_pixel_mm(optics.sensor.pixel_mm);
  assign(message.mutable_droplet_mm(), optics.droplet_mm);
  for (const droplets::Colour& ours : optics.colours) {
    v1::Colour& colour = *message.add_colours();
    colour.set_channel(to_enum(ours.channel));
    colour.set_wavelength_nm(ours.wavelength_nm);
    colour.set_beam_azimuth_deg(ours.beam_azimuth_deg);
    colour.add_elevation_deg(ours.elevation_deg.low);
    colour.add_elevation_deg(ours.elevation_deg.high);
  }
  return message;
}

droplets::Scatterer from_wire(const v1::Scatterer& scatterer) {
  return {.index = {scatterer.index(), scatterer.absorption_index()},
          .polarisation =
              from_required_enum<droplets::Polarisation>("polarisation", scatterer.polarisation())};
}

v1::Scatterer to_wire(const droplets::Scatterer& scatterer) {
  v1::Scatterer message;
  message.set_index(scatterer.index.real);
  message.set_absorption_index(scatterer.index.imaginary);
  message.set_polarisation(to_enum(scatterer.polarisation));
  return message;
}

droplets::RadiusGrid from_wire(const v1::RadiusGrid& radii) {
  return {.min_nm = radii.min_nm(), .max_nm = radii.max_nm(), .step_nm = radii.step_nm()};
}

droplets::Sizing from_wire(const v1::Sizing& sizing) {
  constexpr std::uint32_t kFlagsOfTheChoice =
      droplets::kOnTheEdge | droplets::kAmbiguous | droplets::kMovedByTrack;
  droplets::Sizing ours{.input_flags = sizing.flags() & ~kFlagsOfTheChoice};
  for (const v1::Solution& solution : sizing.solutions()) {
    if (ours.solutions.size() == droplets::Sizing::kMostSolutions) {
      break;
    }
    ours.chosen = solution.radius_nm() == sizing.radius_nm() ? ours.solutions.size() : ours.chosen;
    ours.solutions.push_back({.radius_nm = solution.radius_nm(),
                              .residuals = list_of(solution.residuals()),
                              .is_on_the_edge = solution.on_the_edge()});
  }
  return ours;
}

v1::Sizing to_wire(const droplets::Sizing& sizing, bool with_solutions) {
  v1::Sizing message;
  message.set_flags(sizing.flags());
  if (const droplets::Solution* answer = sizing.answer()) {
    message.set_radius_nm(answer->radius_nm);
    message.mutable_residuals()->Assign(answer->residuals.begin(), answer->residuals.end());
  }
  if (const std::optional<double> ambiguity = sizing.ambiguity()) {
    message.set_runner_up_nm(sizing.runner_up()->radius_nm);
    message.set_ambiguity(*ambiguity);
  }
  for (std::size_t i = 0; with_solutions && i < sizing.solutions.size(); ++i) {
    const droplets::Solution& ours = sizing.solutions[i];
    v1::Solution& solution = *message.add_solutions();
    solution.set_radius_nm(ours.radius_nm);
    assign(solution.mutable_residuals(), ours.residuals);
    solution.set_on_the_edge(ours.is_on_the_edge);
  }
  return message;
}

std::vector<float> picture_from(std::string_view field, const v1::Array& array,
                                const droplets::Sensor& sensor) {
  const std::span<const float> values = floats_of(field, array, shape_of(sensor));
  return {values.begin(), values.end()};
}

droplets::Theory from_wire(const v1::FitDiagramsRequest& request) {
  droplets::Theory theory{.radii = from_wire(request.radii())};
  for (const v1::Diagrams& colour : request.colours()) {
    const auto& angles = colour.scattering_angles_deg();
    theory.colours.push_back({.wavelength_nm = colour.wavelength_nm(),
                              .scatterer = from_wire(colour.scatterer()),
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
    diagrams.push_back(
        floats_of(fmt::format("colour {}: intensities", diagrams.size() + 1), colour.intensities(),
                  {count, static_cast<std::uint64_t>(colour.scattering_angles_deg_size())}));
  }
  return diagrams;
}

std::vector<droplets::Direction> probes_from(const v1::TraceOpticsRequest& request) {
  constexpr int kMaxProbes = 4096;
  check_within("the number of probes", request.probes_size(), {.low = 0, .high = kMaxProbes});
  std::vector<droplets::Direction> probes;
  for (const v1::Direction& probe : request.probes()) {
    check_within("a probe's azimuth_deg", probe.azimuth_deg(), {.low = -90, .high = 90});
    check_within("a probe's elevation_deg", probe.elevation_deg(), {.low = -90, .high = 90});
    probes.push_back({.azimuth_deg = probe.azimuth_deg(), .elevation_deg = probe.elevation_deg()});
  }
  return probes;
}

v1::ColourMaps to_wire(const droplets::PixelMap& map, const droplets::Footprint& footprint,
                       const droplets::Sensor& sensor) {
  v1::ColourMaps maps;
  *maps.mutable_azimuth_deg() = v1::make_array<float>(map.azimuth_deg, shape_of(sensor));
  *maps.mutable_elevation_deg() = v1::make_array<float>(map.elevation_deg, shape_of(sensor));
  *maps.mutable_irradiance() = v1::make_array<float>(map.irradiance, shape_of(sensor));
  maps.set_peak_solid_angle_sr(map.peak_solid_angle_sr);
  maps.set_rays(map.rays);
  *maps.mutable_outline() = v1::array_of_rows<double>(footprint.outline);
  *maps.mutable_landings_mm() = v1::array_of_rows<double>(footprint.landings_mm);
  return maps;
}

}  // namespace unscatter::wire
