// Lebedev's rules for the mean over all directions.
#pragma once

#include <cstdint>
#include <vector>

#include "core/ordinates/point.h"

namespace unscatter::ordinates {

struct Directions {
  /// Throws InvalidInput, naming the sets, unless one has this many.
  explicit Directions(std::int64_t count);

  [[nodiscard]] int size() const { return static_cast<int>(along.size()); }
  [[nodiscard]] int pairs() const { return size() / 2; }

  int degree = 0;               ///< Harmonics up to this are integrated exactly.
  std::vector<Point> along;     ///< Direction m + pairs() is opposite to m.
  std::vector<double> weights;  ///< They sum to 1.
};

/// The (order + 1)^2 real spherical harmonics, degree after degree, each with a mean square of 1.
std::vector<double> harmonics(Point direction, int order);

}  // namespace unscatter::ordinates
