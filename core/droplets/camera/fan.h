// The directions in which light gets from the droplet through all openings.
#pragma once

#include <vector>

#include "core/base/check.h"
#include "core/droplets/camera/ray.h"

namespace unscatter::droplets {

/// A slightly loose bounding box of the directions that pass, in OpticalTrain::launch's terms.
struct Fan {
  Interval azimuth;
  Interval rise;
  double middle_azimuth;  ///< With `middle_rise`, a direction that passes.
  double middle_rise;
};

/// Throws InvalidInput if no ray passes, naming the surface that stops the last.
Fan fan_of(const OpticalTrain<double>& train);

/// The edge of the light on the sensor's plane, as `count` points in order round it. For one fan,
/// each point moves smoothly as the train changes.
std::vector<Spot<double>> outline_of(const OpticalTrain<double>& train, const Fan& fan, int count);

}  // namespace unscatter::droplets
