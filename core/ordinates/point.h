#pragma once

#include "core/numerics/real.h"

namespace unscatter::ordinates {

struct Point {
  double x;
  double y;
  double z;

  bool operator==(const Point&) const = default;
};

UNSCATTER_INLINE Point operator+(Point a, Point b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

UNSCATTER_INLINE Point operator-(Point a, Point b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

UNSCATTER_INLINE Point operator*(double factor, Point a) {
  return {factor * a.x, factor * a.y, factor * a.z};
}

UNSCATTER_INLINE double dot(Point a, Point b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

inline Point cross(Point a, Point b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

inline double length(Point a) {
  return std::sqrt(dot(a, a));
}

inline Point unit(Point a) {
  return (1 / length(a)) * a;
}

}  // namespace unscatter::ordinates
