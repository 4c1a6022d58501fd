#pragma once

#include <span>
#include <vector>

#include "core/skin/fit/forward_model.h"
#include "core/skin/model/tissue_table.h"
#include "core/skin/solvers/transport_table.h"

namespace unscatter::skin {

/// A model and a solver, made ready for an instrument's bands. Immutable.
class ForwardTables {
 public:
  /// For no bands.
  ForwardTables() = default;

  /// Without a `table`, the solver is diffusion. Throws InvalidInput if the table cannot serve the
  /// model.
  ForwardTables(const Model& model, const TransportTable* table, ResponseMatrix instrument);

  /// How many samples must be kept while the bands are summed from them.
  [[nodiscard]] int shared_samples() const { return rows_.empty() ? 0 : tissue_.size(); }

  /// `place(vector)` returns where an engine keeps a copy of its elements.
  template <class Place>
  [[nodiscard]] ForwardModel view(Place place, int warp_size = 1) const {
    FastSolver solver{.kind = kind_, .diffusion = diffusion_};
    solver.table = {warp_size == 1 ? place(polynomials_)
                                   : place(TransportSolver::interleave(polynomials_, warp_size))};
    return {.tissue = tissue_.view(place),
            .solver = solver,
            .bands = rows_.empty() ? tissue_.size() : static_cast<int>(rows_.size()),
            .shares_samples = !rows_.empty(),
            .rows = place(rows_),
            .weights = place(weights_)};
  }

  /// What the bands measure of the skin with these values, in the order of Quantity.
  [[nodiscard]] std::vector<float> spectrum(std::span<const float> values) const;

 private:
  TissueTable tissue_;
  SolverKind kind_ = SolverKind::kDiffusion;
  DiffusionSolver diffusion_{};
  std::vector<float> polynomials_;  ///< A BandPolynomial for each sample.
  std::vector<ResponseRow> rows_;
  std::vector<float> weights_;
};

}  // namespace unscatter::skin
