// What diagrams are compared with.
#pragma once

#include <cstdint>
#include <vector>

#include "core/base/check.h"
#include "core/numerics/complex.h"

namespace unscatter::droplets {

inline constexpr int kMaxColours = 2;

/// The direction of the laser's electric field, relative to the scattering plane.
enum class Polarisation : std::uint8_t { kPerpendicular, kParallel };

/// How a droplet scatters one laser.
struct Scatterer {
  Complex index;
  Polarisation polarisation;
};

/// The instrument's response at each angle, as weights over `reach` angles to either side.
struct Response {
  int reach = 0;
  std::vector<float> weights;  ///< By neighbour, then angle. Empty if all are 1.
};

struct ColourTheory {
  double wavelength_nm;
  Scatterer scatterer;
  std::vector<double> angles_deg;
  Response response;
};

/// The size parameters that a table may hold.
inline constexpr Interval kTableSizes{.low = 0.1, .high = 2000};

struct RadiusGrid {
  double min_nm;
  double max_nm;
  double step_nm;

  [[nodiscard]] int count() const {
    return static_cast<int>((max_nm - min_nm) / step_nm + 1 + 1e-9);
  }
  [[nodiscard]] double at(int place) const { return min_nm + place * step_nm; }
};

struct Theory {
  RadiusGrid radii;
  std::vector<ColourTheory> colours;
};

/// The fewest angles that determine both a radius and a scale.
inline constexpr int kLeastAngles = 8;

/// Both throw InvalidInput, as for a table past its limits.
void check(const RadiusGrid& radii, double wavelength_nm, std::size_t angles);
void check(const Theory& theory);

}  // namespace unscatter::droplets
