#include "core/droplets/camera/optics.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/droplets/mie/theory.h"
#include "core/numerics/degrees.h"

namespace unscatter::droplets {
namespace {

constexpr Interval kPlacesMm{.low = -10'000, .high = 10'000};
constexpr Interval kOpeningsMm{.low = 1e-3, .high = 10'000};
constexpr int kMaxPixels = 2048 * 2048;

void check_surface(const Surface& surface, double after_mm) {
  check_within("position_mm", surface.position_mm, kPlacesMm);
  if (surface.position_mm < after_mm) {
    throw InvalidInput(
        fmt::format("position_mm is {:g}; expected at least {:g}, since the droplet and the "
                    "surfaces are in order",
                    surface.position_mm, after_mm));
  }
  if (surface.radius_mm != 0) {
    check_within("the size of radius_mm", std::abs(surface.radius_mm), {.low = 0.01, .high = 1e9});
  }
  if (surface.index) {
    check_within("index", *surface.index, {.low = 1, .high = 5});
    if (surface.glass != Glass::kAir) {
      throw InvalidInput("it has a glass and an index; expected one of them");
    }
  }
  check_within("diameter_mm", surface.diameter_mm.value_or(1), kOpeningsMm);
  check_within("width_mm", surface.width_mm.value_or(1), kOpeningsMm);
  check_within("height_mm", surface.height_mm.value_or(1), kOpeningsMm);
}

void check_sensor(const Sensor& sensor, double after_mm) {
  check_within("the x of centre_mm", sensor.centre_mm[0],
               {.low = after_mm, .high = kPlacesMm.high});
  check_within("the y of centre_mm", sensor.centre_mm[1], kPlacesMm);
  check_within("the z of centre_mm", sensor.centre_mm[2], kPlacesMm);
  check_within("roll_deg", sensor.roll_deg, {.low = -360, .high = 360});
  check_within("pixel_mm", sensor.pixel_mm, {.low = 1e-4, .high = 1});
  check_within("columns", sensor.columns, {.low = 32, .high = 8192});
  check_within("rows", sensor.rows, {.low = 32, .high = 8192});
  if (sensor.pixels() > kMaxPixels) {
    throw InvalidInput(
        fmt::format("it has {} pixels; expected at most {}", sensor.pixels(), kMaxPixels));
  }
}

void check_laser(const Colour& colour) {
  // The glasses' formulas hold no further.
  check_within("wavelength_nm", colour.wavelength_nm, {.low = 300, .high = 2500});
  check_within("beam_azimuth_deg", colour.beam_azimuth_deg, {.low = -180, .high = 180});
  check_within("the lower elevation_deg", colour.elevation_deg.low, {.low = -90, .high = 90});
  check_within("the upper elevation_deg", colour.elevation_deg.high,
               {.low = colour.elevation_deg.low, .high = 90});
}

}  // namespace

double Colour::scattering_angle_deg(double azimuth, double elevation) const {
  return std::acos(std::cos(elevation * kDegree) *
                   std::cos((azimuth - beam_azimuth_deg) * kDegree)) /
         kDegree;
}

Optics preset(std::string_view name) {
  if (name != "pike") {
    throw InvalidInput(fmt::format(R"(preset is {}; expected "pike")", quote(name)));
  }
  return {.surfaces =
              {{.position_mm = 15, .width_mm = 9, .height_mm = 4.27},
               {.position_mm = 17.33, .glass = Glass::kBk7, .diameter_mm = 12},
               {.position_mm = 21.34, .radius_mm = -10.3, .diameter_mm = 12},
               {.position_mm = 58.74, .radius_mm = 10.3, .glass = Glass::kBk7, .diameter_mm = 12},
               {.position_mm = 62.75, .diameter_mm = 12}},
          .sensor = {.centre_mm = {82.8, 0, 0}, .columns = 640, .rows = 480, .pixel_mm = 0.0074},
          .colours = {{.channel = Channel::kRed, .wavelength_nm = 658, .beam_azimuth_deg = 90},
                      {.channel = Channel::kBlue, .wavelength_nm = 458, .beam_azimuth_deg = -90}}};
}

void check(const Optics& optics) {
  for (const double place : optics.droplet_mm) {
    check_within("a coordinate of droplet_mm", place, kPlacesMm);
  }
  if (optics.surfaces.empty() || optics.surfaces.size() > kMaxSurfaces) {
    throw InvalidInput(fmt::format("the optics have {} surfaces; expected 1 to {}, or a preset",
                                   optics.surfaces.size(), kMaxSurfaces));
  }
  double last_mm = optics.droplet_mm[0] + kOpeningsMm.low;
  for (int number = 1; const Surface& surface : optics.surfaces) {
    in_context(fmt::format("surface {}", number++), [&] { check_surface(surface, last_mm); });
    last_mm = surface.position_mm;
  }
  in_context("the sensor", [&] { check_sensor(optics.sensor, last_mm); });

  const std::vector<Colour>& colours = optics.colours;
  if (colours.empty() || colours.size() > kMaxColours) {
    throw InvalidInput(fmt::format("the optics have {} colours; expected 1 or 2", colours.size()));
  }
  for (int number = 1; const Colour& colour : colours) {
    in_context(fmt::format("colour {}", number++), [&] { check_laser(colour); });
    if (std::ranges::count(colours, colour.channel, &Colour::channel) > 1) {
      throw InvalidInput(
          fmt::format("both colours are {}; expected a channel for each", colour.name()));
    }
  }
}

double refractive_index(Glass glass, double wavelength_nm) {
  // Sellmeier coefficients B and C, the latter in square micrometres: Schott's for N-BK7,
  // and Malitson's for fused silica.
  using Resonances = std::array<std::pair<double, double>, 3>;
  constexpr std::array<Resonances, 3> kResonances = {
      Resonances{},
      Resonances{
          {{1.03961212, 0.00600069867}, {0.231792344, 0.0200179144}, {1.01046945, 103.560653}}},
      Resonances{{{0.6961663, 0.00467914826}, {0.4079426, 0.0135120631}, {0.8974794, 97.9340025}}}};
  const double square = 1e-6 * wavelength_nm * wavelength_nm;
  double permittivity = 1;
  for (const auto& [strength, resonance] : kResonances[static_cast<int>(glass)]) {
    permittivity += strength * square / (square - resonance);
  }
  return std::sqrt(permittivity);
}

template <class Real>
OpticalTrain<Real> train_of(const Optics& optics, double wavelength_nm) {
  const auto real = [](double value) { return static_cast<Real>(value); };
  const auto half = [&](std::optional<double> size) { return real(size.value_or(1e9) / 2); };
  OpticalTrain<Real> train{.count = static_cast<int>(optics.surfaces.size()),
                           .droplet_y = real(optics.droplet_mm[1]),
                           .droplet_z = real(optics.droplet_mm[2])};
  double last_mm = optics.droplet_mm[0];
  double last_index = 1;
  for (int i = 0; const Surface& surface : optics.surfaces) {
    const double index = surface.index.value_or(refractive_index(surface.glass, wavelength_nm));
    train.faces[i++] = {.gap = real(surface.position_mm - last_mm),
                        .curvature = real(surface.radius_mm == 0 ? 0 : 1 / surface.radius_mm),
                        .index_ratio = real(last_index / index),
                        .rim_squared = half(surface.diameter_mm) * half(surface.diameter_mm),
                        .half_width = half(surface.width_mm),
                        .half_height = half(surface.height_mm)};
    last_mm = surface.position_mm;
    last_index = index;
  }
  const Sensor& sensor = optics.sensor;
  train.screen = {.gap = real(sensor.centre_mm[0] - last_mm),
                  .y = real(sensor.centre_mm[1]),
                  .z = real(sensor.centre_mm[2]),
                  .cosine = real(std::cos(sensor.roll_deg * kDegree) / sensor.pixel_mm),
                  .sine = real(std::sin(sensor.roll_deg * kDegree) / sensor.pixel_mm),
                  .columns = sensor.columns,
                  .rows = sensor.rows};
  return train;
}

template OpticalTrain<float> train_of(const Optics& optics, double wavelength_nm);
template OpticalTrain<double> train_of(const Optics& optics, double wavelength_nm);

}  // namespace unscatter::droplets
