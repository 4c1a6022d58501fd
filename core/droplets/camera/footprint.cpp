#include "core/droplets/camera/footprint.h"

#include <algorithm>
#include <cmath>

#include "core/numerics/degrees.h"

namespace unscatter::droplets {

Footprint::Footprint(const Optics& optics, double wavelength_nm,
                     std::span<const Direction> probes) {
  constexpr int kPoints = 400;
  const OpticalTrain<double> train = train_of<double>(optics, wavelength_nm);
  outline = outline_of(train, fan_of(train), kPoints);
  for (const Direction& probe : probes) {
    Ray<double> ray =
        train.launch(probe.azimuth_deg * kDegree, std::sin(probe.elevation_deg * kDegree));
    landings_mm.push_back(train.follow(ray) == train.count ? train.screen.meet(ray)
                                                           : std::array<double, 2>{kNaN, kNaN});
  }
}

bool Footprint::mostly_misses(const Sensor& sensor) const {
  const auto misses = [&](Spot<double> spot) {
    return spot.column < 0 || spot.column > sensor.columns || spot.row < 0 ||
           spot.row > sensor.rows;
  };
  return 2 * std::ranges::count_if(outline, misses) > std::ssize(outline);
}

}  // namespace unscatter::droplets
