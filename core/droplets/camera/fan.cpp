#include "core/droplets/camera/fan.h"

#include <algorithm>

#include <fmt/format.h>

namespace unscatter::droplets {
namespace {

/// In radians. No objective takes light from further aside.
constexpr double kWidest = 1.4;

double width_of(Interval range) {
  return range.high - range.low;
}

/// No ray that passes the first face is further from the axis, as the droplet sees it.
double widest_angle(const OpticalTrain<double>& train) {
  const Face<double>& face = train.faces[0];
  const double rim =
      std::min(std::sqrt(face.rim_squared), std::hypot(face.half_width, face.half_height));
  const double nearest = face.gap - std::max(-face.curvature, 0.0) * rim * rim;
  return std::min(std::atan2(rim + std::hypot(train.droplet_y, train.droplet_z), nearest), kWidest);
}

/// The part of `fan` in which rays of a grid pass.
Fan narrowed(const OpticalTrain<double>& train, const Fan& fan) {
  constexpr int kHalf = 48;
  const double azimuth_step = width_of(fan.azimuth) / (2 * kHalf);
  const double rise_step = width_of(fan.rise) / (2 * kHalf);
  std::vector<double> azimuths;
  std::vector<double> rises;
  int farthest = 0;
  for (int row = 0; row <= 2 * kHalf; ++row) {
    for (int column = 0; column <= 2 * kHalf; ++column) {
      const double azimuth = fan.azimuth.low + column * azimuth_step;
      const double rise = fan.rise.low + row * rise_step;
      Ray<double> ray = train.launch(azimuth, rise);
      const int passed = train.follow(ray);
      farthest = std::max(farthest, passed);
      if (passed == train.count) {
        azimuths.push_back(azimuth);
        rises.push_back(rise);
      }
    }
  }
  if (azimuths.empty()) {
    throw InvalidInput(
        fmt::format("no ray passes the optics: surface {} stops all that reach it", farthest + 1));
  }
  const auto around = [](const std::vector<double>& values, double step, Interval within) {
    const auto [low, high] = std::ranges::minmax(values);
    return Interval{.low = std::max(low - step, within.low),
                    .high = std::min(high + step, within.high)};
  };
  Fan narrow{.azimuth = around(azimuths, azimuth_step, fan.azimuth),
             .rise = around(rises, rise_step, fan.rise)};

  double nearest = kInfinity;
  for (std::size_t i = 0; i < azimuths.size(); ++i) {
    const double distance = std::abs(2 * azimuths[i] - narrow.azimuth.low - narrow.azimuth.high) +
                            std::abs(2 * rises[i] - narrow.rise.low - narrow.rise.high);
    if (distance < nearest) {
      nearest = distance;
      narrow.middle_azimuth = azimuths[i];
      narrow.middle_rise = rises[i];
    }
  }
  return narrow;
}

/// The azimuth and the rise at this share of the way round the fan's edge.
std::pair<double, double> on_edge(const Fan& fan, double share) {
  const double width = width_of(fan.azimuth);
  const double height = width_of(fan.rise);
  const double way = share * 2 * (width + height);
  const auto leg = [&](double start, double length) {
    return std::clamp(way - start, 0.0, length);
  };
  return {fan.azimuth.low + leg(0, width) - leg(width + height, width),
          fan.rise.low + leg(width, height) - leg(2 * width + height, height)};
}

}  // namespace

Fan fan_of(const OpticalTrain<double>& train) {
  const double widest = widest_angle(train);
  const Fan all{.azimuth = {.low = -widest, .high = widest},
                .rise = {.low = -std::sin(widest), .high = std::sin(widest)}};
  return narrowed(train, narrowed(train, all));
}

std::vector<Spot<double>> outline_of(const OpticalTrain<double>& train, const Fan& fan, int count) {
  constexpr int kBisections = 32;
  std::vector<Spot<double>> outline;
  for (int point = 0; point < count; ++point) {
    const auto [azimuth, rise] = on_edge(fan, (point + 0.5) / count);
    Spot<double> last{.column = kNaN, .row = kNaN};
    Interval way{.low = 0, .high = 1.1};
    for (int step = 0; step < kBisections; ++step) {
      const double half = step == 0 ? 0 : (way.low + way.high) / 2;
      Ray<double> ray = train.launch(std::lerp(fan.middle_azimuth, azimuth, half),
                                     std::lerp(fan.middle_rise, rise, half));
      if (train.follow(ray) == train.count) {
        way.low = half;
        last = train.screen.spot(ray);
      } else {
        way.high = half;
      }
    }
    outline.push_back(last);
  }
  return outline;
}

}  // namespace unscatter::droplets
