#include "core/ordinates/directions.h"

#include <algorithm>
#include <array>
#include <numbers>

#include <fmt/format.h>

#include "core/base/error.h"

namespace unscatter::ordinates {
namespace {

/// One direction of a set. A cube's symmetries give others of the same weight.
struct Orbit {
  int count;
  int degree;
  std::array<double, 3> rising;
  double weight;
};

constexpr auto kOrbits = std::to_array<Orbit>({
#include "core/ordinates/lebedev.inc"
});

/// One of each opposite pair: the one whose first coordinate that is not zero is positive.
std::vector<Point> half_of_orbit(std::array<double, 3> sizes) {
  std::vector<Point> half;
  do {
    for (int signs = 0; signs < 8; ++signs) {
      const auto signed_size = [&](int axis) {
        return (signs & (1 << axis)) != 0 ? -sizes[axis] : sizes[axis];
      };
      const Point image{signed_size(0), signed_size(1), signed_size(2)};
      if (std::array{image.x, image.y, image.z} > std::array{0.0, 0.0, 0.0} &&
          std::ranges::count(half, image) == 0) {
        half.push_back(image);
      }
    }
  } while (std::ranges::next_permutation(sizes).found);
  return half;
}

}  // namespace

Directions::Directions(std::int64_t count) {
  for (const Orbit& orbit : kOrbits) {
    if (orbit.count == count) {
      degree = orbit.degree;
      for (const Point direction : half_of_orbit(orbit.rising)) {
        along.push_back(direction);
        weights.push_back(orbit.weight);
      }
    }
  }
  if (along.empty()) {
    throw InvalidInput(
        fmt::format("directions is {}; expected 74, 86, 146, 230, 266, 302 or 434", count));
  }
  for (int m = 0; m < count / 2; ++m) {
    along.push_back(-1 * along[m]);
    weights.push_back(weights[m]);
  }
}

std::vector<double> harmonics(Point direction, int order) {
  const double polar = std::acos(direction.z);
  const double azimuth = std::atan2(direction.y, direction.x);
  std::vector<double> values;
  for (int l = 0; l <= order; ++l) {
    values.push_back(std::sqrt(4 * std::numbers::pi) * std::sph_legendre(l, 0, polar));
    for (int m = 1; m <= l; ++m) {
      const double size = std::sqrt(8 * std::numbers::pi) * std::sph_legendre(l, m, polar);
      values.insert(values.end(), {size * std::cos(m * azimuth), size * std::sin(m * azimuth)});
    }
  }
  return values;
}

}  // namespace unscatter::ordinates
