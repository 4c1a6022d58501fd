// The transport equation in layers, solved by the eigenmodes of its discrete ordinates (Stamnes and
// Swanson, J. Atmos. Sci. 38, 387, 1981).
//
// Phantoms are what the fit is judged on, so this shares nothing with the fit's solvers.
#pragma once

#include <memory>
#include <span>
#include <vector>

namespace unscatter::skin {

/// Coefficients in 1/cm.
struct Slab {
  double absorption;
  double reduced_scattering;
  double thickness_cm;
};

/// For layers of one refractive index, above 1, and one Henyey-Greenstein anisotropy.
class EigenmodeSolver {
 public:
  /// How a stack of layers reflects each direction into each other.
  using Reflection = std::vector<double>;

  /// `order` directions, 4 to 8, lie on each side of the critical angle. With 4 the reflectance is
  /// within 0.001, and with 8 within 0.0002.
  EigenmodeSolver(double refractive_index, double anisotropy, int order);
  ~EigenmodeSolver();

  /// The slabs are listed from the top, and the last has no end.
  [[nodiscard]] Reflection stack(std::span<const Slab> slabs) const;

  /// The diffuse reflectance along the normal, from air, of `top` lying on each of `below`.
  [[nodiscard]] std::vector<double> reflectances(const Slab& top,
                                                 std::span<const Reflection> below) const;

 private:
  struct Directions;
  std::unique_ptr<const Directions> directions_;
};

}  // namespace unscatter::skin
