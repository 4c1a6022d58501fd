#pragma once

#include <vector>

#include "core/skin/model/similarity.h"

namespace unscatter::skin {

/// The direct solution of the transport equation for layers of one refractive index and one
/// Henyey-Greenstein anisotropy, lit along the normal from air. It has no statistical noise, and
/// takes about a millisecond for one skin.
class AddingDoubling {
 public:
  /// A square matrix over the directions, stored by columns. Column j is where the light that
  /// arrives along direction j goes.
  using Matrix = std::vector<double>;

  /// A homogeneous layer, which looks the same from above and below.
  struct Layer {
    Matrix reflection;
    Matrix transmission;
  };

  /// Within 1e-4 of the converged reflectance for anisotropies up to 0.91.
  static constexpr int kDefaultDirections = 24;

  /// `directions` is for each hemisphere, and even. `refractive_index` is at least 1.
  AddingDoubling(double refractive_index, double anisotropy, int directions = kDefaultDirections);

  /// A layer from its absorption and reduced scattering, each times its thickness.
  [[nodiscard]] Layer slab(double absorption_depth, double scattering_depth) const;

  /// The reflection of a semi-infinite layer.
  [[nodiscard]] Matrix half_space(double root_coalbedo) const;

  /// The reflection of `layer` lying on something that reflects as `below`.
  [[nodiscard]] Matrix cover(const Layer& layer, const Matrix& below) const;

  /// The diffuse reflectance seen from air, without the specular part, of a medium that reflects as
  /// `below` under its surface.
  [[nodiscard]] double seen_from_air(const Matrix& below) const;

  [[nodiscard]] double reflectance(const Similarity<double>& skin) const;

 private:
  [[nodiscard]] Layer doubled(const Layer& layer) const;

  int directions_;
  /// Scattering outside the forward peak that delta-M removes, over reduced scattering.
  double scattering_scale_;
  std::vector<double> cosines_;
  std::vector<double> surface_reflectance_;
  Matrix scattered_on_;
  Matrix scattered_back_;
};

}  // namespace unscatter::skin
