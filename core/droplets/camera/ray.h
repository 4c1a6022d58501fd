// A ray's way from the droplet to the sensor, in millimetres.
#pragma once

#include <array>

#include "core/numerics/real.h"

namespace unscatter::droplets {

inline constexpr int kMaxSurfaces = 16;

/// Its place is counted from the last apex, which keeps float's digits for what matters.
template <class Real>
struct Ray {
  std::array<Real, 3> place;
  std::array<Real, 3> along;
};

/// A spherical surface and its opening.
template <class Real>
struct Face {
  Real gap;  ///< From the apex before.
  Real curvature;
  Real index_ratio;  ///< The refractive index before it over the one behind.
  Real rim_squared;
  Real half_width;
  Real half_height;

  /// False if the ray misses the opening, or is totally reflected. This is Welford's form, which
  /// holds for a flat surface too.
  UNSCATTER_INLINE bool pass(Ray<Real>& ray) const {
    auto& [x, y, z] = ray.place;
    auto& [u, v, w] = ray.along;
    const Real to_plane = (gap - x) / u;
    y += to_plane * v;
    z += to_plane * w;

    const Real sag = curvature * (y * y + z * z);
    const Real slope = u - curvature * (v * y + w * z);
    const Real incident_squared = slope * slope - curvature * sag;
    const Real incident = sqrt(incident_squared);
    const Real to_sphere = sag / (slope + incident);
    x = to_sphere * u;
    y += to_sphere * v;
    z += to_sphere * w;

    const Real refracted = sqrt(1 - index_ratio * index_ratio * (1 - incident_squared));
    const Real bend = refracted - index_ratio * incident;
    u = index_ratio * u + bend * (1 - curvature * x);
    v = index_ratio * v - bend * curvature * y;
    w = index_ratio * w - bend * curvature * z;
    // A root that does not exist has left a NaN, which fails these too.
    return u > 0 && y * y + z * z <= rim_squared && abs(y) <= half_width && abs(z) <= half_height;
  }
};

/// On the sensor, where a pixel's centre is at whole numbers.
template <class Real>
struct Spot {
  Real column;
  Real row;
};

template <class Real>
struct Screen {
  Real gap;
  Real y;
  Real z;
  Real cosine;  ///< Of the roll angle, divided by the pixel pitch.
  Real sine;
  int columns;
  int rows;

  /// y and z where the ray meets its plane.
  [[nodiscard]] UNSCATTER_INLINE std::array<Real, 2> meet(const Ray<Real>& ray) const {
    const Real distance = (gap - ray.place[0]) / ray.along[0];
    return {ray.place[1] + distance * ray.along[1], ray.place[2] + distance * ray.along[2]};
  }

  [[nodiscard]] UNSCATTER_INLINE Spot<Real> spot(const Ray<Real>& ray) const {
    const std::array<Real, 2> place = meet(ray);
    const Real across = place[0] - y;
    const Real up = place[1] - z;
    return {.column = Real(columns - 1) / 2 + cosine * across + sine * up,
            .row = Real(rows - 1) / 2 + sine * across - cosine * up};
  }

  /// Counted row by row, or -1 beside the sensor.
  [[nodiscard]] UNSCATTER_INLINE int pixel(const Ray<Real>& ray) const {
    const Spot<Real> at = spot(ray);
    const Real column = at.column + Real(0.5);
    const Real row = at.row + Real(0.5);
    const bool is_on = column >= 0 && column < Real(columns) && row >= 0 && row < Real(rows);
    return is_on ? static_cast<int>(row) * columns + static_cast<int>(column) : -1;
  }
};

/// The optics at one wavelength.
template <class Real>
struct OpticalTrain {
  std::array<Face<Real>, kMaxSurfaces> faces;
  int count;
  Real droplet_y;
  Real droplet_z;
  Screen<Real> screen;

  /// `azimuth` is in radians, and `rise` is the elevation's sine. Uniform steps in both are uniform
  /// in solid angle.
  [[nodiscard]] UNSCATTER_INLINE Ray<Real> launch(Real azimuth, Real rise) const {
    const Real level = sqrt(1 - rise * rise);
    return {.place = {0, droplet_y, droplet_z},
            .along = {level * cos(azimuth), level * sin(azimuth), rise}};
  }

  /// Returns how many faces the ray passed.
  UNSCATTER_INLINE int follow(Ray<Real>& ray) const {
    int passed = 0;
    while (passed < count && faces[passed].pass(ray)) {
      ++passed;
    }
    return passed;
  }
};

}  // namespace unscatter::droplets
