// Synthetic frames of a droplet whose radius is known.
#pragma once

#include "core/droplets/camera/optics.h"
#include "core/droplets/mie/theory.h"

namespace unscatter::droplets {

/// It shares the rays and the series with what it is to test, but not the lattice, the maps or the
/// table. The camera's exposure follows the droplet.
class Phantom {
 public:
  static constexpr double kBackground = 300;

  /// `optics` must be checked, and there is a scatterer for each of its colours.
  Phantom(Optics optics, std::vector<Scatterer> scatterers, int rays = 8'000'000);

  /// Each pixel has noise of this share of its own signal, and as much of the lit pixels' mean.
  [[nodiscard]] std::vector<std::uint16_t> frame(double radius_nm, double noise, Packing packing,
                                                 std::uint64_t seed) const;

 private:
  /// The sums over a pixel's rays of 1, of their scattering angle, and of its square.
  struct Light {
    double rays = 0;
    double angles = 0;
    double squares = 0;
  };

  void add_signal(std::size_t colour, double radius_nm, std::vector<double>& signal) const;

  Optics optics_;
  std::vector<Scatterer> scatterers_;
  Mosaic mosaic_;
  std::vector<Light> light_;  ///< Of each pixel's own channel.
  Interval angles_deg_{.low = 180, .high = 0};
};

/// The preset, with the droplet and the sensor away from their places.
Optics misaligned_preset();

/// A glycol, lit by the preset's red with perpendicular polarisation and its blue with parallel.
std::vector<Scatterer> glycol();

/// The radius after this share of the time, by the d-squared law: the area shrinks linearly.
double evaporated_radius_nm(double first_nm, double last_nm, double share);

}  // namespace unscatter::droplets
