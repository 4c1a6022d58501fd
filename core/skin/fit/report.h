// From a fit's minimum to its values, standard deviations, correlations and flags.
#pragma once

#include "core/skin/fit/fit.h"
#include "core/skin/fit/fit_result.h"
#include "core/skin/fit/flags.h"

namespace unscatter::skin {

/// A parameter without a prior is confounded if the others multiply its variance by more than this.
inline constexpr float kLargestInflation = 1e5F;

namespace detail {

template <class Real>
UNSCATTER_INLINE Real flag_if(Mask<Real> condition, std::uint32_t flag) {
  return select(condition, Real(static_cast<float>(flag)), Real(0));
}

/// The flags of single parameters, and in `suspects` a bit for each that the others can stand in
/// for.
template <class Real>
struct Doubts {
  Real flags;
  Real suspects;
};

template <class Real, class Team, class Posterior>
UNSCATTER_INLINE Doubts<Real> doubts_about(Team team, const FitView& view,
                                           const TeamVector<Real>& x, const Posterior& posterior) {
  enum Sum : std::uint8_t { kMainAtBounds, kOthersAtBounds, kVague, kInflated, kSuspects, kSums };
  std::array<Real, kSums> sums{};
  for_each_element(team, view.settings.columns.count, [&](int i) {
    const FittedParameter& parameter = view.parameters[i];
    const Unknown& unknown = view.unknowns[i];
    const Sum group = parameter.place < kMainMaps ? kMainAtBounds : kOthersAtBounds;
    const Real at_bound = flag_if<Real>(!(Real(unknown.low) < x[i] && x[i] < Real(unknown.high)),
                                        parameter.flag_at_bound);
    const Real inflation = unknown.prior_precision > 0 ? Real(1) : posterior.inflation(i);
    // The worst passes the limit. Its partners in the trade may stay a little below.
    sums = {
        sums[kMainAtBounds] + (group == kMainAtBounds ? at_bound : Real(0)),
        sums[kOthersAtBounds] + (group == kOthersAtBounds ? at_bound : Real(0)),
        sums[kVague] + indicator<Real>(Real(parameter.vaguest) < sqrt(posterior.covariance(i, i))),
        sums[kInflated] + indicator<Real>(Real(kLargestInflation) < inflation),
        sums[kSuspects] + flag_if<Real>(Real(kLargestInflation / 10) < inflation,
                                        1U << static_cast<unsigned>(i))};
  });
  sums = team.total(sums);
  const Mask<Real> confounded = Real(0) < sums[kInflated];
  return {.flags = sums[kMainAtBounds] +
                   flag_if<Real>(Real(0) < sums[kOthersAtBounds], kOtherAtBound) +
                   flag_if<Real>(Real(0) < sums[kVague], kMostlyPrior) +
                   flag_if<Real>(confounded, kConfounded),
          .suspects = select(confounded || !posterior.determined, sums[kSuspects], Real(0))};
}

}  // namespace detail

/// Stores all that a fit says of its pixel. `pixels.store(value, row)` writes to a row of `result`.
template <class Real, class Team, class Pixels>
UNSCATTER_INLINE void report(Team team, const FitView& view, const PixelFit<Real, Team>& fit,
                             const Solution<Real>& solution, Real removed_variance,
                             const FitResult& result, Pixels pixels) {
  using detail::flag_if;
  constexpr float kLargestShareOfSignal = 0.5F;
  const FitSettings& settings = view.settings;
  const BandCounts<Real>& counts = solution.counts;
  const auto posterior = fit.estimator().posterior(solution.variance);
  const detail::Doubts<Real> doubts =
      detail::doubts_about(team, view, fit.estimator().x(), posterior);

  const Real residual = select(solution.enough_bands, solution.residual_rms, Real(kNaN));
  const Mask<Real> explained =
      residual < min(Real(settings.largest_residual), kLargestShareOfSignal * counts.signal);
  const Mask<Real> plausible = solution.ended && explained;
  const Mask<Real> sound = plausible && posterior.determined;

  const auto value_of = [&](int quantity) {
    return select(sound, fit.values()[quantity], Real(kNaN));
  };
  const auto sd_of = [&](int column) {
    if (column == Columns::kFixed) {
      return select(sound, Real(0), Real(kNaN));
    }
    const FittedParameter& parameter = view.parameters[column];
    const Real sd =
        sqrt(posterior.covariance(column, column) + parameter.allowance * parameter.allowance);
    return select(sound, parameter.logarithmic ? sd * fit.values()[parameter.quantity] : sd,
                  Real(kNaN));
  };
  for_each_element(team, kMainMaps, [&](int i) {
    pixels.store(value_of(i), result.value(i));
    pixels.store(sd_of(Columns::kFixed), result.sd(i));
  });
  for_each_element(team, settings.columns.count, [&](int i) {
    const FittedParameter& parameter = view.parameters[i];
    pixels.store(value_of(parameter.quantity), result.value(parameter.place));
    pixels.store(sd_of(i), result.sd(parameter.place));
    for (int j = 0; j < i && result.layout().correlated > 0; ++j) {
      const Real correlation = posterior.covariance(i, j) / (sqrt(posterior.covariance(i, i)) *
                                                             sqrt(posterior.covariance(j, j)));
      pixels.store(select(plausible, clamp(correlation, Real(-1), Real(1)), Real(kNaN)),
                   result.correlation(i, j));
    }
  });

  const Real invalid = static_cast<float>(view.bands()) - counts.usable - counts.saturated;
  Real flags = flag_if<Real>(!solution.enough_bands, kTooFewBands) +
               flag_if<Real>(solution.enough_bands && !explained, kModelMismatch) +
               flag_if<Real>(explained && !solution.ended, kNotConverged) +
               flag_if<Real>(plausible && !sound, kUndetermined) +
               flag_if<Real>(Real(0) < counts.saturated, kSaturatedBands) +
               flag_if<Real>(Real(0) < invalid, kInvalidBands) +
               select(sound, doubts.flags, Real(0));
  if (settings.skin_test.wanted) {
    const Evidence<Real> evidence{.skin = {value_of(0), value_of(1), value_of(2), value_of(3)},
                                  .blood_sd = sd_of(settings.columns.of(Quantity::kBloodFraction)),
                                  .gain = value_of(index_of(Quantity::kGain)),
                                  .gain_sd = sd_of(settings.columns.of(Quantity::kGain)),
                                  .offset = value_of(index_of(Quantity::kOffset)),
                                  .prior_cost = solution.prior_cost,
                                  .residual_rms = residual};
    flags = flags + flag_if<Real>(solution.given_up || is_not_skin(settings.skin_test, evidence,
                                                                   counts, removed_variance),
                                  kNotSkin);
  }
  if (team.rank() == 0) {
    pixels.store(residual, result.residual_rms());
    pixels.store(flags, result.flags());
    if (result.layout().correlated > 0) {
      pixels.store(select(plausible, doubts.suspects, Real(0)), result.confounded());
    }
  }
}

}  // namespace unscatter::skin
