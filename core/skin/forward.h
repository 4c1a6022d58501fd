#pragma once

#include <span>
#include <vector>

#include "core/skin/diffusion.h"
#include "core/skin/model.h"
#include "core/skin/transport_table.h"

namespace unscatter::skin {

/// A model and a solver, made ready for a list of wavelengths. Immutable.
class ForwardModel {
 public:
  /// The wavelengths lie in kModelledNm. Throws InvalidInput if the solver cannot serve the model.
  ForwardModel(const Model& model, Solver solver, std::span<const double> wavelengths_nm,
               TransportTableCache& tables);

  [[nodiscard]] Solver solver() const { return solver_; }
  [[nodiscard]] const std::vector<BandOptics>& optics() const { return optics_; }
  [[nodiscard]] const DiffusionSolver& diffusion() const { return diffusion_; }

  /// Each band's BandPolynomial, one after another. Empty for the diffusion solver.
  [[nodiscard]] const std::vector<float>& polynomials() const { return polynomials_; }

  /// The epidermis lies within the model's bounds. The dermis may be any.
  [[nodiscard]] double reflectance(int band, const Layers<double>& layers) const;
  [[nodiscard]] double reflectance(int band, const Skin<double>& skin) const;

 private:
  Solver solver_;
  std::vector<BandOptics> optics_;
  DiffusionSolver diffusion_;
  std::vector<float> polynomials_;
};

/// The transport solution without the table: a millisecond, for any skin.
double direct_reflectance(const Model& model, const Skin<double>& skin, double wavelength_nm);

}  // namespace unscatter::skin
