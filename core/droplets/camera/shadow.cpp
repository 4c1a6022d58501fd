#include "core/droplets/camera/shadow.h"

#include <algorithm>

#include "core/numerics/quantile.h"

namespace unscatter::droplets {
namespace {

/// By a binomial filter of variance `passes` / 2, along rows and columns.
std::vector<float> blurred(std::vector<float> image, Mosaic size, int passes) {
  std::vector<float> other(image.size());
  for (int pass = 0; pass < 2 * passes; ++pass) {
    const int right = pass % 2;
    const int down = 1 - right;
    for (int row = 0; row < size.rows; ++row) {
      const float* here = &image[row * size.columns];
      const float* above = &image[std::max(row - down, 0) * size.columns];
      const float* below = &image[std::min(row + down, size.rows - 1) * size.columns];
      for (int column = 0; column < size.columns; ++column) {
        other[row * size.columns + column] = here[column] / 2 +
                                             above[std::max(column - right, 0)] / 4 +
                                             below[std::min(column + right, size.columns - 1)] / 4;
      }
    }
    std::swap(image, other);
  }
  return image;
}

}  // namespace

std::vector<EdgePoint> with_normals(std::span<const Spot<double>> outline) {
  const std::size_t count = outline.size();
  double area = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Spot<double> next = outline[(i + 1) % count];
    area += outline[i].column * next.row - outline[i].row * next.column;
  }
  std::vector<EdgePoint> points;
  for (std::size_t i = 0; i < count; ++i) {
    const Spot<double> before = outline[(i + count - 1) % count];
    const Spot<double> after = outline[(i + 1) % count];
    const double right = after.column - before.column;
    const double down = after.row - before.row;
    const double length = std::copysign(std::hypot(right, down), area);
    points.push_back(
        {.at = outline[i], .inward = {.column = -down / length, .row = right / length}});
  }
  return points;
}

Shadow::Shadow(std::vector<float> values, Mosaic size)
    : size_(size),
      brightness_(blurred(std::move(values), size, 2)),
      gradients_(brightness_.size()) {
  const float background = quantile(brightness_, 0.2);
  const float peak =
      std::max(quantile(brightness_, 0.999) - background, std::numeric_limits<float>::min());
  for (float& value : brightness_) {
    value = std::clamp(value / peak - background / peak, -1.0F, 10.0F);
  }
  std::vector<float> steps(brightness_.size() - 2);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    steps[i] = std::abs(brightness_[i + 2] - brightness_[i]);
  }
  // The lower quartile of the steps is the shadow's noise, even if light fills half of the frame.
  const double noise = quantile(steps, 0.25) / 0.32;
  least_rise_ = std::max(3 * noise, 1e-4);

  const auto floor = static_cast<float>(std::max(4 * noise, 0.003));
  for (const float value : brightness_) {
    logarithm_.push_back(std::log(std::max(value, 0.0F) + floor));
  }
  const std::vector<float> soft = blurred(logarithm_, size, 18);
  for (int i = size.columns; i < std::ssize(soft) - size.columns; ++i) {
    const bool is_inside = i % size.columns > 0 && i % size.columns < size.columns - 1;
    gradients_[i] = {.column = is_inside ? soft[i + 1] - soft[i - 1] : 0,
                     .row = soft[i + size.columns] - soft[i - size.columns]};
  }
}

double Shadow::agreement(std::span<const EdgePoint> points, int right, int down) const {
  // One bright edge of another shape must not outweigh a long and dim one.
  constexpr double kSteepest = 0.1;
  double sum = 0;
  for (const auto& [at, inward] : points) {
    const double column = at.column + 0.5 + right;
    const double row = at.row + 0.5 + down;
    if (column >= 0 && column < size_.columns && row >= 0 && row < size_.rows) {
      const Spot<float> slope =
          gradients_[static_cast<int>(row) * size_.columns + static_cast<int>(column)];
      const double rise = slope.column * inward.column + slope.row * inward.row;
      sum += rise / (kSteepest + std::abs(slope.column) + std::abs(slope.row));
    }
  }
  return sum;
}

std::optional<double> Shadow::sample(const std::vector<float>& image, Spot<double> at) const {
  const bool is_inside =
      at.column >= 0 && at.column < size_.columns - 1 && at.row >= 0 && at.row < size_.rows - 1;
  if (!is_inside) {
    return std::nullopt;
  }
  const auto column = static_cast<int>(at.column);
  const auto row = static_cast<int>(at.row);
  const auto along = [&](const float* line) {
    return line[column] + (at.column - column) * (line[column + 1] - line[column]);
  };
  return std::lerp(along(&image[row * size_.columns]), along(&image[(row + 1) * size_.columns]),
                   at.row - row);
}

std::optional<double> Shadow::edge_from(const EdgePoint& point, double reach) const {
  constexpr double kStride = 0.5;
  constexpr double kLongReach = 4;
  // The rise over three pixels across the edge, averaged over five along it. NaN beyond the frame.
  const auto rise = [&](const std::vector<float>& image, double inward) {
    double sum = 0;
    for (const double aside : {-2.0, 0.0, 2.0}) {
      for (const double side : {-1.0, 1.0}) {
        const double depth = inward + 1.5 * side;
        const Spot<double> at{
            .column = point.at.column + depth * point.inward.column + aside * point.inward.row,
            .row = point.at.row + depth * point.inward.row - aside * point.inward.column};
        sum += side * sample(image, at).value_or(kNaN) / 3;
      }
    }
    return sum;
  };
  const std::vector<float>& image = reach > kLongReach ? logarithm_ : brightness_;
  const auto strides = static_cast<int>(reach / kStride);
  double steepest = 0;
  double place = 0;
  for (int stride = -strides; stride <= strides; ++stride) {
    if (const double own = rise(image, stride * kStride); own > steepest) {
      steepest = own;
      place = stride * kStride;
    }
  }
  const double before = rise(image, place - kStride);
  const double after = rise(image, place + kStride);
  const bool is_an_edge =
      before < steepest && after <= steepest && rise(brightness_, place) > least_rise_;
  if (!is_an_edge) {
    return std::nullopt;
  }
  return place + kStride * (after - before) / (2 * (2 * steepest - before - after));
}

}  // namespace unscatter::droplets
