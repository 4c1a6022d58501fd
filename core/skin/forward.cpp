#include "core/skin/forward.h"

#include "core/optics/fresnel.h"
#include "core/skin/adding_doubling.h"

namespace unscatter::skin {

ForwardModel::ForwardModel(const Model& model, Solver solver,
                           std::span<const double> wavelengths_nm, TransportTableCache& tables)
    : solver_(solver),
      diffusion_{.boundary = static_cast<float>(model[Quantity::kDiffusionBoundary].value),
                 .entering = static_cast<float>(
                     1 - refract(1.0, model[Quantity::kRefractiveIndex].value).reflectance)} {
  model.check_suits(solver);
  for (const double wavelength : wavelengths_nm) {
    optics_.push_back(model.optics_at(wavelength));
  }
  if (solver == Solver::kTransport) {
    const std::shared_ptr<const TransportTable> table = tables.table_for(model);
    for (const double wavelength : wavelengths_nm) {
      const BandPolynomial numbers = table->polynomial_at(model, wavelength);
      polynomials_.insert(polynomials_.end(), numbers.begin(), numbers.end());
    }
  }
}

// Flattened, so that the slopes, which nobody reads here, are never computed.
[[gnu::flatten]] double ForwardModel::reflectance(int band, const Layers<double>& layers) const {
  const Similarity<double> similarity = similarity_of(optics_[band], layers);
  if (solver_ == Solver::kDiffusion) {
    return diffusion_.reflectance(similarity).value;
  }
  return TransportSolver<1>{polynomials_.data()}.band(band).reflectance(similarity).value;
}

double ForwardModel::reflectance(int band, const Skin<double>& skin) const {
  return reflectance(band, layers_of(optics_[band], skin));
}

double direct_reflectance(const Model& model, const Skin<double>& skin, double wavelength_nm) {
  const BandOptics band = model.optics_at(wavelength_nm);
  const AddingDoubling solver(model[Quantity::kRefractiveIndex].value, band.anisotropy);
  return solver.reflectance(similarity_of(band, layers_of(band, skin)));
}

}  // namespace unscatter::skin
