// An objective, a sensor and the droplet that they look at.
//
// x runs along the objective's axis from the trap's centre, y is level, and z is up. Azimuth turns
// from x toward y, and elevation toward z.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/check.h"
#include "core/droplets/camera/mosaic.h"
#include "core/droplets/camera/ray.h"

namespace unscatter::droplets {

enum class Glass : std::uint8_t { kAir, kBk7, kFusedSilica };
inline constexpr auto kGlassNames = std::to_array<std::string_view>({"air", "bk7", "fused_silica"});
inline constexpr auto kChannelNames = std::to_array<std::string_view>({"red", "green", "blue"});

struct Surface {
  double position_mm;           ///< Of its apex.
  double radius_mm = 0;         ///< 0 is flat. It is positive if the centre lies beyond the apex.
  Glass glass = Glass::kAir;    ///< What lies beyond it.
  std::optional<double> index;  ///< In place of a glass.
  // Its opening.
  std::optional<double> diameter_mm;
  std::optional<double> width_mm;
  std::optional<double> height_mm;
};

/// Unless it is rolled, columns count up along y, and rows down along z.
struct Sensor {
  std::array<double, 3> centre_mm;
  double roll_deg = 0;
  int columns;
  int rows;
  double pixel_mm;

  [[nodiscard]] Mosaic mosaic() const { return {.columns = columns, .rows = rows}; }
  [[nodiscard]] int pixels() const { return columns * rows; }
};

/// One laser, and the pixels that see it.
struct Colour {
  Channel channel;
  double wavelength_nm;
  double beam_azimuth_deg;  ///< Where the laser's light is going.
  /// Where the polarisers let it through.
  Interval elevation_deg{.low = -90, .high = 90};

  [[nodiscard]] std::string_view name() const { return kChannelNames[static_cast<int>(channel)]; }
  [[nodiscard]] double scattering_angle_deg(double azimuth, double elevation) const;
};

struct Optics {
  std::vector<Surface> surfaces;
  Sensor sensor{};
  std::array<double, 3> droplet_mm{};
  std::vector<Colour> colours;
};

/// "pike" is the objective and camera of Derkachov et al. (2017). Throws InvalidInput.
Optics preset(std::string_view name);

/// Throws InvalidInput.
void check(const Optics& optics);

double refractive_index(Glass glass, double wavelength_nm);

/// `optics` must be checked. `Real` is float or double.
template <class Real>
OpticalTrain<Real> train_of(const Optics& optics, double wavelength_nm);

}  // namespace unscatter::droplets
