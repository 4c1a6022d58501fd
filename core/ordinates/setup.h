#pragma once

#include "core/ordinates/body.h"
#include "core/ordinates/directions.h"

namespace unscatter::ordinates {

/// A checked problem on its body, with the sources scaled to a power of 1.
struct Setup {
  /// Throws InvalidInput.
  Setup(Mesh given_mesh, Settings given_settings);

  [[nodiscard]] const Region& region(std::size_t cell) const {
    return settings.regions[regions[body.elements[cell]]];
  }
  [[nodiscard]] const Tetrahedron& nodes(std::size_t cell) const {
    return mesh.elements[body.elements[cell]];
  }

  /// What a cell scatters into a degree of the harmonics. By delta-M scaling, the forward peak that
  /// the degrees up to `order` cannot hold counts as not scattered at all.
  [[nodiscard]] double scattering_per_cm(std::size_t cell, int degree) const;

  [[nodiscard]] int moments() const { return (order + 1) * (order + 1); }
  [[nodiscard]] bool reflects() const { return settings.refractive_index != 1; }

  Mesh mesh;
  Settings settings;
  std::vector<int> regions;  ///< Of the mesh's elements.
  Directions directions;
  Body body;
  int order = 0;  ///< As asked for, or 0 if all scattering is isotropic.
  double source_power = 0;
  std::vector<double> emission;          ///< The right-hand sides of each cell's four equations.
  std::vector<std::size_t> point_cells;  ///< Those that hold a point source.
  std::vector<std::string> notes;
};

/// From the fluence at each cell's corners, and what leaves at each boundary face's.
Result result_of(const Setup& setup, const std::vector<double>& fluence,
                 const std::vector<double>& leaving);

/// For a converged result. A total that is negative within the tolerance becomes 0. Throws
/// InvalidInput if a total is negative beyond that, or much of it is: the mesh is too coarse.
void check_totals(const Setup& setup, Result& result);

}  // namespace unscatter::ordinates
