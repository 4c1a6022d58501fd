// The edge of the port's shadow, in a sum of frames.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/droplets/camera/mosaic.h"
#include "core/droplets/camera/ray.h"

namespace unscatter::droplets {

/// A point of an outline, and the unit step from it into the light.
struct EdgePoint {
  Spot<double> at;
  Spot<double> inward;
};

std::vector<EdgePoint> with_normals(std::span<const Spot<double>> outline);

class Shadow {
 public:
  /// `values` are finite, and are one channel's at every pixel, in any unit.
  Shadow(std::vector<float> values, Mosaic size);

  /// How steeply the brightness's logarithm rises inward at these points, once they are moved by
  /// whole pixels. It is blurred, so that a near miss counts.
  [[nodiscard]] double agreement(std::span<const EdgePoint> points, int right, int down) const;

  /// How far inward of `point` the brightness rises most steeply, within `reach` pixels. None if
  /// that is lost in the noise. A long reach goes by the logarithm, to which a dim edge is as plain
  /// as a bright one, and a short one by the brightness itself, whose edge is where the rays' is.
  [[nodiscard]] std::optional<double> edge_from(const EdgePoint& point, double reach) const;

 private:
  [[nodiscard]] std::optional<double> sample(const std::vector<float>& image,
                                             Spot<double> at) const;

  Mosaic size_;
  std::vector<float> brightness_;
  std::vector<float> logarithm_;
  std::vector<Spot<float>> gradients_;  ///< The gradient of the logarithm, blurred further.
  double least_rise_;                   ///< Of the brightness across an edge.
};

}  // namespace unscatter::droplets
