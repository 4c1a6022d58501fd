#pragma once

#include <span>

#include "core/droplets/camera/fan.h"
#include "core/droplets/camera/optics.h"

namespace unscatter::droplets {

/// A ray's direction from the droplet.
struct Direction {
  double azimuth_deg;
  double elevation_deg;
};

/// Where one colour's light meets the sensor's plane.
struct Footprint {
  /// Throws InvalidInput if no ray passes.
  Footprint(const Optics& optics, double wavelength_nm, std::span<const Direction> probes);

  /// True if most of the outline lies off the sensor, as when lenses were left out.
  [[nodiscard]] bool mostly_misses(const Sensor& sensor) const;

  std::vector<Spot<double>> outline;
  std::vector<std::array<double, 2>> landings_mm;  ///< Of each probe's ray. NaN if it is stopped.
};

}  // namespace unscatter::droplets
