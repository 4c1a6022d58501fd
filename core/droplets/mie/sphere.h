// One sphere's scattering, on the host.
#pragma once

#include <span>
#include <vector>

#include "core/base/check.h"
#include "core/numerics/complex.h"

namespace unscatter::droplets {

inline constexpr std::size_t kMaxAngles = 4096;

/// 2 pi times the radius over the wavelength.
double size_parameter(double radius_nm, double wavelength_nm);

/// All three throw InvalidInput.
void check_wavelength(double wavelength_nm);
void check_index(Complex index);
void check_angles(std::span<const double> angles_deg);

struct Scattering {
  double extinction;  ///< Efficiencies: cross-sections over the sphere's own.
  double scattering;
  double anisotropy;
  std::vector<Complex> perpendicular;  ///< S1 at each angle.
  std::vector<Complex> parallel;       ///< S2.
};

/// Throws InvalidInput.
Scattering scatter(double size, Complex index, std::span<const double> angles_deg);

}  // namespace unscatter::droplets
