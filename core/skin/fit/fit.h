// The fit of one pixel's spectrum: the search for its most probable parameters.
#pragma once

#include "core/skin/fit/fit_view.h"

namespace unscatter::skin {

/// What a search found, besides the values that it left in the team's memory.
template <class Real>
struct Solution {
  BandCounts<Real> counts;
  Mask<Real> enough_bands;
  Mask<Real> ended;     ///< The search did, before its last evaluation.
  Mask<Real> given_up;  ///< It was plain early on that the pixel is not skin.
  Real variance;        ///< Of a row of weight 1.
  Real residual_rms;
  Real prior_cost;
};

/// A team, its memory, and the pixel that it works on.
///
///   PixelFit<Real, Team> fit(team, view, memory);
///   ... put the window's bands into fit.spectrum() ...
///   const Solution<Real> solution = fit.solve(removed_variance);
template <class Real, class Team>
class PixelFit {
 public:
  using View = FitView;
  using Vector = TeamVector<Real>;

  /// How many Reals the memory has. It is aligned as a TeamVector.
  UNSCATTER_INLINE static constexpr int memory_for(int unknowns, int shared_samples, int bands) {
    return static_cast<int>(
               (sizeof(Own) + Estimator<Real, Team>::vectors_for(unknowns) * sizeof(Vector)) /
               sizeof(Real)) +
           shared_samples + bands;
  }

  UNSCATTER_INLINE PixelFit(Team team, const View& view, Vector* memory)
      : team_(team),
        view_(&view),
        own_(reinterpret_cast<Own*>(memory)),
        estimator_(team, reinterpret_cast<Vector*>(own_ + 1), view.unknowns,
                   view.settings.unknowns()),
        samples_(
            reinterpret_cast<Real*>(reinterpret_cast<Vector*>(own_ + 1) +
                                    Estimator<Real, Team>::vectors_for(view.settings.unknowns()))) {
    share_out(team, kMaxQuantities,
              [&](int i) { own_->values[i] = Real(view.settings.values[i]); });
  }

  [[nodiscard]] UNSCATTER_INLINE Real* spectrum() const {
    return samples_ + view_->settings.shared_samples;
  }
  /// In the order of Quantity.
  [[nodiscard]] UNSCATTER_INLINE Real* values() const { return own_->values.data(); }
  [[nodiscard]] UNSCATTER_INLINE const Estimator<Real, Team>& estimator() const {
    return estimator_;
  }
  [[nodiscard]] UNSCATTER_INLINE PredictionMemory<Real> prediction_memory() const {
    return {.bands = estimator_.jacobian(), .shared_samples = samples_};
  }

  /// `removed_variance` is the noise that a filter took out of the spectrum. That leaves the
  /// residual, but hardly the parameters.
  [[nodiscard]] UNSCATTER_INLINE Solution<Real> solve(Real removed_variance) const {
    const FitSettings& settings = view_->settings;
    Solution<Real> solution{.counts = count_bands(team_, spectrum(), view_->bands())};
    const BandCounts<Real>& counts = solution.counts;
    solution.enough_bands = !(counts.usable < Real(static_cast<float>(settings.least_bands)));

    const Minimum<Real> best =
        search(counts, merge_spectrum(counts, removed_variance), solution.enough_bands);
    solution.given_up = best.given_up;
    solution.ended = best.ended;
    solution.variance = best.variance;
    solution.prior_cost = best.prior;
    adopt(estimator_.x());
    const bool misfit_is_residual = settings.ends_on_every_band && settings.equal_weights;
    solution.residual_rms =
        sqrt((misfit_is_residual ? best.misfit : squared_residuals()) / counts.usable);
    if (settings.ends_on_every_band) {
      solution.variance = settings.noise_variance > 0
                              ? Real(settings.noise_variance)
                              : (best.misfit + removed_variance * counts.usable) /
                                    (counts.usable - settings.constraints);
    }
    return solution;
  }

 private:
  struct Own {
    Vector measured;  ///< In merged bands.
    Vector root_weights;
    Vector by_unknown;  ///< Each parameter's derivative by its unknown.
    Vector best;
    std::array<Real, in_whole_quads(kMaxQuantities)> values;
  };

  struct MergedRows {
    Real freedom;
    Real variance_of_no_skin;  ///< A misfit that is twice what skin may have leaves this.
  };

  [[nodiscard]] UNSCATTER_INLINE MergedRows merge_spectrum(const BandCounts<Real>& counts,
                                                           Real removed_variance) const {
    const FitSettings& settings = view_->settings;
    const int rows = view_->models[View::kMerged].bands;
    const Real noise =
        settings.noise_variance > 0 ? Real(settings.noise_variance) : removed_variance;
    const Real share = settings.error_share * counts.signal;
    const Real error = settings.error_floor * settings.error_floor + share * share;
    // The number of rows, and the sum of their weights.
    std::array<Real, 2> sums{};
    for_each_element(team_, rows, [&](int row) {
      const MergedBand& band = view_->merged_bands[row];
      const MergedValue<Real> value = merge(band, spectrum(), view_->band_weights);
      const Mask<Real> known = is_finite(value.noise);
      const Real weight =
          select(known, 1.0F / (value.noise * noise + band.error_share * error), Real(0));
      own_->measured[row] = value.reflectance;
      own_->root_weights[row] = sqrt(weight);
      sums = {sums[0] + indicator<Real>(known), sums[1] + weight};
    });
    sums = team_.total(sums);
    const Real freedom = max(sums[0] - settings.constraints, 0.5F * sums[0]);
    const Real misfit = 2.0F * settings.skin_test.largest_misfit * counts.signal;
    return {.freedom = freedom,
            .variance_of_no_skin =
                (misfit * misfit + excused_variance(counts, removed_variance)) * sums[1] / freedom};
  }

  [[nodiscard]] UNSCATTER_INLINE Search<Real> search_on_merged_bands(const MergedRows& rows) const {
    const bool is_last = !view_->settings.ends_on_every_band;
    return {.rows = view_->models[View::kMerged].bands,
            .freedom = rows.freedom,
            .least_variance = Real(1),
            .tolerance = is_last ? 0.3F : 1,
            .max_evaluations = is_last ? 60 : 20,
            .non_monotone = true};
  }

  /// It ends at a step of a tenth of a standard deviation, where float's rounding of the cost
  /// begins to matter. A spectrum without noise is taken to have 3e-4 of its signal.
  [[nodiscard]] UNSCATTER_INLINE Search<Real> search_on_every_band(
      const BandCounts<Real>& counts) const {
    const FitSettings& settings = view_->settings;
    return {
        .rows = view_->bands(),
        .freedom = counts.usable - settings.constraints,
        .least_variance = max(Real(settings.noise_variance), 1e-7F * counts.signal * counts.signal),
        .tolerance = 0.01F,
        .max_evaluations = 40 * ((settings.columns.count + 3) / 3)};
  }

  /// Searches from each shelf of known skins, and then goes on from the best on every band.
  [[nodiscard]] UNSCATTER_INLINE Minimum<Real> search(const BandCounts<Real>& counts,
                                                      const MergedRows& rows,
                                                      Mask<Real> wanted) const {
    const FitSettings& settings = view_->settings;
    const int shelves = view_->starts.shelves;
    Vector& x = estimator_.x();
    Minimum<Real> found{};
    Real least_cost(kInfinity);
    Real least_variance(kInfinity);
    // One loop, so that the model's long code stands in a kernel only once.
    for (int pass = 0; pass < shelves + (settings.ends_on_every_band ? 1 : 0); ++pass) {
      const bool merged = pass < shelves;
      if (merged) {
        start_from(pass, counts.signal);
      } else {
        for_each_element(team_, settings.unknowns(), [&](int i) { x[i] = own_->best[i]; });
      }
      const auto is_hopeless = [&](const Standing<Real>& standing) {
        // Most shelves show at their first step that they cannot come near an earlier one.
        const Mask<Real> beaten =
            (merged ? 3.0F * least_variance : Real(kInfinity)) < standing.reachable_variance;
        return settings.skin_test.ends_fit_early && standing.evaluations > 3
                   ? shows_no_skin(standing, counts.signal, rows)
                   : beaten;
      };
      const int bounds = merged && shelves > 1 ? 1 + pass : 0;
      found = estimator_.within(view_->unknowns + (bounds * settings.unknowns()))
                  .minimise(
                      merged ? search_on_merged_bands(rows) : search_on_every_band(counts), wanted,
                      [&](int first_row) { linearise(merged, first_row); }, is_hopeless);
      // A later shelf must be clearly better than the first, so that noise seldom decides.
      const Real cost = found.cost + (pass == 0 ? 0.0F : 2.0F);
      for_each_element(team_, settings.unknowns(), [&](int i) {
        own_->best[i] = pass == 0 ? x[i] : select(cost < least_cost, x[i], own_->best[i]);
      });
      least_cost = select(cost < least_cost, cost, least_cost);
      least_variance = min(least_variance, found.variance);
    }
    return found;
  }

  /// Other things take many times as long to fit as skin does, and their numbers mean nothing.
  [[nodiscard]] UNSCATTER_INLINE Mask<Real> shows_no_skin(const Standing<Real>& standing,
                                                          Real signal,
                                                          const MergedRows& rows) const {
    const Real* now = values();
    // There is no posterior yet. Under priors, deviations of 0 only give a pixel the benefit.
    const Evidence<Real> evidence{.skin = {now[0], now[1], now[2], now[3]},
                                  .blood_sd = Real(0),
                                  .gain = now[index_of(Quantity::kGain)],
                                  .gain_sd = Real(0),
                                  .offset = now[index_of(Quantity::kOffset)],
                                  .prior_cost = standing.prior};
    return rows.variance_of_no_skin < standing.reachable_variance ||
           is_implausible(view_->settings.skin_test, evidence, signal);
  }

  UNSCATTER_INLINE void start_from(int shelf, Real signal) const {
    // About how far the nearest known skin is from any spectrum.
    constexpr float kShareMissed = 0.03F;
    const FitSettings& settings = view_->settings;
    const int rows = view_->models[View::kMerged].bands;
    const int gain = settings.columns.of(Quantity::kGain);
    const int offset = settings.columns.of(Quantity::kOffset);
    const float level = offset == Columns::kFixed ? settings.values[index_of(Quantity::kOffset)]
                                                  : view_->parameters[offset].start;
    Vector* const spare = estimator_.jacobian();
    for_each_element(team_, kTeamWidth, [&](int row) {
      const Real measured = row < rows ? own_->measured[row] : Real(0);
      const Real missed = kShareMissed * (abs(measured) + 0.2F * signal);
      const Real weight = row < rows ? indicator<Real>(Real(0) < own_->root_weights[row]) /
                                           (static_cast<float>(rows) * missed * missed)
                                     : Real(0);
      spare[0][row] = weight;
      spare[1][row] = weight * (measured - level);
    });
    const float fixed = std::log(settings.values[index_of(Quantity::kGain)]);
    const Nearest<Real> nearest = nearest_on_shelf<Real>(
        team_, view_->starts, shelf,
        {.weights = &spare[0],
         .weighted = &spare[1],
         .gain = gain == Columns::kFixed ? Unknown{.low = fixed, .high = fixed}
                                         : view_->unknowns[gain]});
    for_each_element(team_, settings.unknowns(), [&](int i) {
      Real start(i < settings.columns.count ? view_->parameters[i].start : 0);
      UNSCATTER_UNROLL
      for (int k = 0; k < kVaried; ++k) {
        start = i == view_->starts.columns[k] ? nearest.skin.unknowns[k] : start;
      }
      estimator_.x()[i] = i == gain ? nearest.log_gain : start;
    });
  }

  /// Sets the values of the parameters that these unknowns stand for.
  UNSCATTER_INLINE void adopt(const Vector& unknowns) const {
    for_each_element(team_, view_->settings.columns.count, [&](int i) {
      const FittedParameter& parameter = view_->parameters[i];
      const Real value = parameter.logarithmic ? exp(unknowns[i]) : unknowns[i];
      own_->values[parameter.quantity] = value;
      own_->by_unknown[i] = parameter.logarithmic ? value : Real(1);
    });
  }

  UNSCATTER_COMPILED_ONCE void linearise(bool merged, int first_row) const {
    const FitSettings& settings = view_->settings;
    const int parameters = settings.columns.count;
    if (first_row == 0) {
      adopt(estimator_.trial());
    }
    Vector* const jacobian = estimator_.jacobian();
    predict<true>(
        team_, view_->models[merged ? View::kMerged : View::kWindow], settings.columns, values(),
        first_row, prediction_memory(), [&](int row, Real modelled, auto derivative) {
          const Real measured = merged ? own_->measured[row] : spectrum()[first_row + row];
          const Mask<Real> usable = is_finite(measured);
          const Real weight =
              merged
                  ? own_->root_weights[row]
                  : select(usable, Real(std::sqrt(view_->band_weights[first_row + row])), Real(0));
          for (int i = 0; i < parameters; ++i) {
            jacobian[i][row] = weight * own_->by_unknown[i] * derivative(i);
          }
          for (int term = 0; term < settings.smooth_terms; ++term) {
            const Real error = measured * view_->smooth_shapes[(term * kTeamWidth) + row];
            jacobian[parameters + term][row] = weight * error;
            modelled = modelled + estimator_.trial()[parameters + term] * error;
          }
          jacobian[settings.unknowns()][row] =
              select(usable, weight * (measured - modelled), Real(0));
        });
  }

  /// Over every band, and without the smooth errors, which are no part of the skin.
  [[nodiscard]] UNSCATTER_INLINE Real squared_residuals() const {
    std::array<Real, 1> sum{};
    predict_spectrum(team_, view_->models[View::kWindow], view_->settings.columns, values(),
                     prediction_memory(), [&](int band, Real modelled) {
                       const Real residual = spectrum()[band] - modelled;
                       sum[0] = sum[0] +
                                select(is_finite(spectrum()[band]), residual * residual, Real(0));
                     });
    return team_.total(sum)[0];
  }

  Team team_;
  const View* view_;
  Own* own_;
  Estimator<Real, Team> estimator_;
  Real* samples_;
};

}  // namespace unscatter::skin
