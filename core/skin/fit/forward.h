#pragma once

#include <span>
#include <vector>

#include "core/skin/model/model.h"
#include "core/skin/solvers/transport_table.h"

namespace unscatter::skin {

/// A model and a solver, made ready for a fit in a list of bands. Immutable.
class ForwardModel {
 public:
  /// The bands lie in kModelledNm. Throws InvalidInput if the solver cannot serve the model.
  ForwardModel(const Model& model, Solver solver, std::span<const Band> bands,
               const TableSource& tables);

  [[nodiscard]] Solver solver() const { return solver_; }
  [[nodiscard]] const ModelShape& shape() const { return shape_; }

  /// These three are for each sample of each band, as ModelShape says.
  [[nodiscard]] const std::vector<BandOptics>& optics() const { return optics_; }
  [[nodiscard]] const std::vector<ExtraSpectrum>& spectra() const { return spectra_; }
  /// BandPolynomials, one after another. Only one, of zeros, for the diffusion solver.
  [[nodiscard]] const std::vector<float>& polynomials() const { return polynomials_; }

  /// A view of this.
  [[nodiscard]] GeneralModel<kMaxParameters, 1> general() const {
    return {.shape = shape_,
            .table = {polynomials_.data()},
            .optics = optics_.data(),
            .spectra = spectra_.data()};
  }

  /// At a band's centre, without gain or offset. The epidermis lies within the model's bounds, and
  /// the dermis may be any.
  [[nodiscard]] double reflectance(int band, const Layers<double>& layers) const;
  [[nodiscard]] double reflectance(int band, const Skin<double>& skin) const;

 private:
  Solver solver_;
  ModelShape shape_;
  std::vector<BandOptics> optics_;
  std::vector<ExtraSpectrum> spectra_;
  std::vector<float> polynomials_;
};

/// Bands without width.
std::vector<Band> bands_at(std::span<const double> wavelengths_nm);

/// The transport solution without the table: a millisecond, for any skin.
double direct_reflectance(const Model& model, const Skin<double>& skin, double wavelength_nm);

}  // namespace unscatter::skin
