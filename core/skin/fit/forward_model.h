// What a camera would measure of a skin: the tissue's reflectance at some samples, then the
// instrument's response matrix, gain and offset.
#pragma once

#include "core/imaging/response_matrix.h"
#include "core/numerics/team_matrix.h"
#include "core/skin/model/tissue.h"
#include "core/skin/solvers/fast_solver.h"

namespace unscatter::skin {

/// Where each quantity stands among a fit's unknowns.
struct Columns {
  static constexpr std::int16_t kFixed = -1;

  int count;
  std::array<std::int16_t, kMaxQuantities> places;

  [[nodiscard]] UNSCATTER_INLINE int of(Quantity quantity) const {
    return places[index_of(quantity)];
  }
};

/// A view of ForwardTables, wherever an engine keeps them.
struct ForwardModel {
  TissueSpectra tissue;
  FastSolver solver;
  int bands;
  bool shares_samples;  ///< Otherwise each band is the sample of its own number.
  const ResponseRow* rows;
  const float* weights;
};

/// A team's memory for a prediction: a column for each derivative, and one for the reflectance.
template <class Real>
struct PredictionMemory {
  TeamVector<Real>* bands;
  Real* shared_samples;  ///< Columns as long as the model has samples.
};

namespace detail {

/// Puts the tissue's reflectance at these samples into the last of `out`'s columns, and before it
/// the derivatives of what an instrument sees of them, over its gain.
template <bool WithDerivatives, class Real, class Team>
UNSCATTER_INLINE void solve_samples(Team team, const ForwardModel& model, const Columns& columns,
                                    const Real* values, BandRun samples, Real* out, int stride) {
  share_out(team, samples.count, [&](int i) {
    const Tissue<Real, ValuesIn<Real>> tissue(model.tissue, samples.first + i, {values});
    const Dual<Real, 3> solved = model.solver.reflectance(samples.first + i, tissue.similarity());
    out[((WithDerivatives ? columns.count : 0) * stride) + i] = solved.value;
    if constexpr (WithDerivatives) {
      const auto keep = [&](Quantity quantity, Real derivative) {
        if (const int column = columns.of(quantity); column != Columns::kFixed) {
          out[(column * stride) + i] = derivative;
        }
      };
      tissue.differentiate(solved.derivatives, keep);
      const Real inverse_gain = 1.0F / values[index_of(Quantity::kGain)];
      keep(Quantity::kGain, inverse_gain * solved.value);
      keep(Quantity::kOffset, inverse_gain);
    }
  });
}

/// Sums one band's row from the shared samples, `Together` columns at a time.
template <int Together, class Real>
UNSCATTER_INLINE void respond(const ForwardModel& model, int band, int columns,
                              PredictionMemory<Real> memory) {
  const ResponseRow response = model.rows[band];
  for (int first = 0; first < columns; first += Together) {
    std::array<Real, Together> sums{};
    UNSCATTER_ROLLED
    for (int i = 0; i < response.samples; ++i) {
      const float weight = model.weights[response.first_weight + i];
      UNSCATTER_UNROLL
      for (int k = 0; k < Together; ++k) {
        const int column = std::min(first + k, columns - 1);
        sums[k] =
            sums[k] +
            weight *
                memory.shared_samples[(column * model.tissue.count) + response.first_sample + i];
      }
    }
    UNSCATTER_UNROLL
    for (int k = 0; k < Together; ++k) {
      memory.bands[std::min(first + k, columns - 1)][band % kTeamWidth] = sums[k];
    }
  }
}

}  // namespace detail

/// Calls `take(row, reflectance, derivative)` for up to kTeamWidth bands, which is band
/// `first_band + row`. `derivative(column)` is by that fitted quantity. Calls for one skin begin
/// with band 0. `take` may write to its own row of `memory.bands`, in columns that it has read.
template <bool WithDerivatives, class Real, class Team, class Take>
UNSCATTER_INLINE void predict(Team team, const ForwardModel& model, const Columns& columns,
                              const Real* values, int first_band, PredictionMemory<Real> memory,
                              Take take) {
  const bool shared = model.shares_samples;
  const int rows = std::min(model.bands - first_band, int{kTeamWidth});
  // Shared samples are all solved for the first bands, and kept.
  const int all_once = first_band == 0 ? model.tissue.count : 0;
  detail::solve_samples<WithDerivatives>(
      team, model, columns, values, {.first = first_band, .count = shared ? all_once : rows},
      shared ? memory.shared_samples : memory.bands->elements.data(),
      shared ? model.tissue.count : kTeamWidth + kQuad);
  const int last = WithDerivatives ? columns.count : 0;
  const Real gain = values[index_of(Quantity::kGain)];
  for_each_element(team, rows, [&](int row) {
    if (shared) {
      detail::respond<WithDerivatives ? 6 : 1>(model, first_band + row, last + 1, memory);
    }
    take(row, gain * memory.bands[last][row] + values[index_of(Quantity::kOffset)],
         [&](int column) { return gain * memory.bands[column][row]; });
  });
}

/// Calls `take(band, reflectance)` for each of the model's bands.
template <class Real, class Team, class Take>
UNSCATTER_INLINE void predict_spectrum(Team team, const ForwardModel& model, const Columns& columns,
                                       const Real* values, PredictionMemory<Real> memory,
                                       Take take) {
  for (int first = 0; first < model.bands; first += kTeamWidth) {
    predict<false>(
        team, model, columns, values, first, memory,
        [&](int row, Real reflectance, auto /*derivative*/) { take(first + row, reflectance); });
  }
}

}  // namespace unscatter::skin
