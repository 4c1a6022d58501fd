#include "core/skin/fit/forward_tables.h"

#include "core/base/parallel.h"
#include "core/optics/fresnel.h"

namespace unscatter::skin {

ForwardTables::ForwardTables(const Model& model, const TransportTable* table,
                             ResponseMatrix instrument)
    : tissue_(model, instrument.samples),
      diffusion_{.boundary = static_cast<float>(model[Quantity::kDiffusionBoundary].value),
                 .entering = static_cast<float>(
                     1 - refract(1.0, model[Quantity::kRefractiveIndex].value).reflectance)},
      rows_(std::move(instrument.rows)),
      weights_(std::move(instrument.weights)) {
  if (table != nullptr) {
    kind_ = model.probe() ? SolverKind::kProbeTable : SolverKind::kTable;
    polynomials_.resize(static_cast<std::size_t>(tissue_.size()) * polynomial::kNumbers);
    for_each_in_parallel(tissue_.size(), [&](int sample) {
      std::ranges::copy(table->polynomial_at(model, tissue_, sample),
                        polynomials_.begin() + (sample * polynomial::kNumbers));
    });
  }
}

// Flattened, so that the derivatives, which nobody reads here, are never computed.
[[gnu::flatten]] std::vector<float> ForwardTables::spectrum(std::span<const float> values) const {
  const ForwardModel model = view(kInPlace);
  TeamVector<float> bands;
  std::vector<float> samples(shared_samples());
  std::vector<float> seen(model.bands);
  predict_spectrum<float>(Alone(), model, Columns{}, values.data(),
                          {.bands = &bands, .shared_samples = samples.data()},
                          [&](int band, float reflectance) { seen[band] = reflectance; });
  return seen;
}

}  // namespace unscatter::skin
