#include "wire/droplets.h"

#include <fmt/format.h>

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
    surface.set_glass(to_enum<v1::Glass>(ours.glass));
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
  const auto count = [](bool present, std::uint32_t value, int usual) {
    return present ? static_cast<int>(std::min<std::uint32_t>(value, INT32_MAX)) : usual;
  };
  return {.centre_mm = listed("centre_mm", sensor.centre_mm(), otherwise.centre_mm),
          .roll_deg = sensor.roll_deg(),
          .columns = count(sensor.has_columns(), sensor.columns(), otherwise.columns),
          .rows = count(sensor.has_rows(), sensor.rows(), otherwise.rows),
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
  sensor.mutable_centre_mm()->Assign(optics.sensor.centre_mm.begin(),
                                     optics.sensor.centre_mm.end());
  sensor.set_roll_deg(optics.sensor.roll_deg);
  sensor.set_columns(optics.sensor.columns);
  sensor.set_rows(optics.sensor.rows);
  sensor.set_pixel_mm(optics.sensor.pixel_mm);
  message.mutable_droplet_mm()->Assign(optics.droplet_mm.begin(), optics.droplet_mm.end());
  for (const droplets::Colour& ours : optics.colours) {
    v1::Colour& colour = *message.add_colours();
    colour.set_channel(to_enum<v1::Channel>(ours.channel));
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
  message.set_polarisation(to_enum<v1::Polarisation>(scatterer.polarisation));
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
    ours.solutions.push_back(
        {.radius_nm = solution.radius_nm(),
         .residuals = {solution.residuals().begin(), solution.residuals().end()},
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
    solution.mutable_residuals()->Assign(ours.residuals.begin(), ours.residuals.end());
    solution.set_on_the_edge(ours.is_on_the_edge);
  }
  return message;
}

}  // namespace unscatter::wire
