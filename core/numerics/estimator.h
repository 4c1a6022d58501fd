// The maximum a posteriori estimate of bounded unknowns, given data rows and priors. Without priors
// that is nonlinear least squares.
//
//   Estimator<Real, Team> estimator(team, memory, unknowns, count);
//   ... put a start into estimator.x() ...
//   const auto linearise = [&](int first_row) { ... fill estimator.jacobian() ... };
//   const Minimum<Real> found = estimator.minimise(search, wanted, linearise, is_hopeless);
//
// It is free of branches on data, so SIMD lanes solve their own problems side by side, and a lane's
// answer is the same whatever its neighbours hold. On a GPU, a warp shares one problem.
#pragma once

#include "core/numerics/bounded_quadratic.h"

namespace unscatter {

/// The residuals take one more column.
inline constexpr int kMaxUnknowns = kTeamWidth - 1;

struct Unknown {
  float low;
  float high;
  float longest_step;  ///< How far the linearised model is trusted.
  float prior_centre = 0;
  float prior_precision = 0;  ///< One over the prior's variance. 0 is a flat prior.
  /// Further than this from its centre, the prior falls off as a power and not as a Gaussian.
  float prior_knee = kInfinity;
};

/// The data's noise is not known beforehand. Its variance, for a row of weight 1, is taken as the
/// sum of the squared residuals over `freedom`, but at least `least_variance`.
template <class Real>
struct Search {
  int rows;
  Real freedom;
  Real least_variance;
  /// A step that promises to lower chi-squared by q is sqrt(q) standard deviations long. The search
  /// ends with the first that promises less than this.
  float tolerance;
  int max_evaluations;
  /// A bold (non-monotone) search takes steps even if the cost rises. In a curved valley it often
  /// does, and the next step mends that sooner than shorter ones would get as far.
  bool non_monotone = false;
};

/// How a search stands after a step that was taken.
template <class Real>
struct Standing {
  int evaluations;
  Real prior;  ///< As in Minimum.
  /// The variance will hardly come below this. It is 0 while the trust region holds the search
  /// back.
  Real reachable_variance;
};

template <class Real>
struct Minimum {
  Real cost;         ///< -2 ln posterior, but for a constant, as expected after the last step.
  Real prior;        ///< The priors' share of the cost: the sum of the squared standard scores.
  Real misfit;       ///< The sum of the squared residuals, from before that step.
  Real variance;     ///< As Search describes.
  Mask<Real> ended;  ///< It converged or was given up, and did not run out of evaluations.
  Mask<Real> given_up;
};

/// Gauss-Newton in a trust region.
template <class Real, class Team>
class Estimator {
 public:
  using Vector = TeamVector<Real>;

  /// How many vectors of the team's memory it needs.
  UNSCATTER_INLINE static constexpr int vectors_for(int unknowns) {
    return static_cast<int>(sizeof(State) / sizeof(Vector)) + (2 * in_whole_quads(unknowns + 1));
  }

  UNSCATTER_INLINE Estimator(Team team, Vector* memory, const Unknown* unknowns, int count)
      : team_(team),
        unknowns_(unknowns),
        count_(count),
        state_(reinterpret_cast<State*>(memory)),
        normal_(reinterpret_cast<Vector*>(state_ + 1)),
        work_(normal_ + in_whole_quads(count + 1)) {}

  /// The same memory and unknowns, with other bounds.
  [[nodiscard]] UNSCATTER_INLINE Estimator within(const Unknown* unknowns) const {
    Estimator bounded = *this;
    bounded.unknowns_ = unknowns;
    return bounded;
  }

  /// The start of a search, and then its result.
  [[nodiscard]] UNSCATTER_INLINE Vector& x() const { return state_->x; }
  /// Where the model is to be linearised.
  [[nodiscard]] UNSCATTER_INLINE const Vector& trial() const { return state_->trial; }
  /// Element [i][r] is the model's derivative by unknown i in row r, and [count][r] is the row's
  /// measured minus modelled value. Both are multiplied by the root of the row's weight.
  [[nodiscard]] UNSCATTER_INLINE Vector* jacobian() const { return work_; }

  /// `linearise(first_row)` fills the Jacobian with up to kTeamWidth rows from that one on. Lanes
  /// outside `wanted` are carried along but never waited for. `is_hopeless(Standing)` may end a
  /// search early.
  template <class Linearise, class IsHopeless>
  [[nodiscard]] UNSCATTER_INLINE Minimum<Real> minimise(const Search<Real>& search,
                                                        Mask<Real> wanted, Linearise linearise,
                                                        IsHopeless is_hopeless) const {
    constexpr float kShrink = 0.3F;
    // A first step takes most of the misfit away.
    constexpr float kFirstShare = 0.03F;
    State& state = *state_;
    for_each_element(team_, count_, [&](int i) {
      state.trial[i] = state.x[i];
      state.step[i] = state.descent[i] = Real(0);
    });

    Real misfit(kInfinity);
    Real prior(0);
    Real variance(1);
    Real trust(1);
    Real damping(0);
    Prediction next{};
    Mask<Real> running = wanted;
    Mask<Real> given_up = trust < Real(0);  // None.
    for (int count = 0; count < search.max_evaluations && any(running); ++count) {
      const Trial found = evaluate(search.rows, linearise);
      const Real before = misfit + variance * prior;
      const Real now = found.misfit + variance * found.prior;
      const Mask<Real> accepted = running && now < allowed_rise(search, count) * before;
      misfit = select(accepted, found.misfit, misfit);
      prior = select(accepted, found.prior, prior);
      // What is left of the misfit is no noise if the last step expected to remove it.
      const Real noise = count == 0 ? kFirstShare * misfit : min(misfit, next.misfit);
      variance = select(accepted, max(noise / search.freedom, search.least_variance), variance);
      // The first steps come from far away, and say little of the trust that later ones deserve.
      const Real after_a_rise = count <= kFirstSteps ? trust : 0.5F * next.reach;
      trust = select(accepted, select(now < before, min(2.0F * trust, Real(1)), after_a_rise),
                     kShrink * next.reach);

      for_each_element(team_, count_, [&](int i) {
        state.x[i] = select(accepted, state.trial[i], state.x[i]);
        state.descent[i] = select(accepted, normal_[count_][i], state.descent[i]);
      });
      // Where the data say little, full steps zigzag across the valley. Damping by the priors holds
      // back just those directions.
      if (count >= 2) {
        damping = select(now < before, max(0.5F * damping, Real(1)), damping + 1.0F);
      }
      if (any(accepted)) {
        propose(variance,
                {.secant_update = secant_update(found, next, variance), .damping = damping}, trust,
                accepted);
      }
      for_each_element(team_, count_, [&](int i) {
        const Real shorter = select(running, kShrink * state.step[i], state.step[i]);
        state.step[i] = select(accepted, state.box.solution[i], shorter);
      });
      next = prediction(misfit, accepted, running, next);

      const Real promised = misfit - next.misfit + variance * (prior - next.prior);
      // A forecast errs by a share of the misfit that it is made from.
      const Real reachable = (next.misfit - 0.03F * misfit) / search.freedom;
      const Mask<Real> hopeless =
          accepted &&
          is_hopeless(Standing<Real>{
              .evaluations = count + 1,
              .prior = prior,
              .reachable_variance = select(next.reach < Real(0.99F), reachable, Real(0))});
      given_up = given_up || hopeless;
      const Mask<Real> done = running && (promised < search.tolerance * variance || hopeless);
      running = running && !done;
      // A lane that is done keeps its trial, and so its normal matrix, while the others go on.
      for_each_element(team_, count_, [&](int i) {
        const Real moved = inside(i, state.x[i] + state.step[i]);
        state.trial[i] = select(running, moved, state.trial[i]);
        state.x[i] = select(done, moved, state.x[i]);
      });
    }
    const Mask<Real> ended = wanted && !running;
    const Real left = select(ended, max(next.misfit, Real(0)), misfit);
    variance = max(left / search.freedom, search.least_variance);
    return {.cost = left / variance + search.freedom * log(variance / search.least_variance) +
                    select(ended, next.prior, prior),
            .prior = prior,
            .misfit = misfit,
            .variance = variance,
            .ended = ended,
            .given_up = given_up};
  }

  /// The linearised posterior at the last search's minimum, without the bounds.
  class Posterior {
   public:
    [[nodiscard]] UNSCATTER_INLINE Real covariance(int i, int j) const {
      return -variance * swept[i][j];
    }
    /// The variance inflation factor: how much fitting the others multiplies this one's variance.
    [[nodiscard]] UNSCATTER_INLINE Real inflation(int i) const {
      return -swept[i][i] * (*least_pivot)[i] * (1 / kLeastPivot);
    }

    const Vector* swept;
    const Vector* least_pivot;
    Real variance;
    Mask<Real> determined;  ///< False if the normal matrix is singular.
  };

  /// It overwrites the Jacobian.
  [[nodiscard]] UNSCATTER_INLINE Posterior posterior(Real variance) const {
    assemble(variance, {.secant_update = Real(0), .damping = Real(0)});
    const Vector& least_pivot = state_->box.least_pivot;
    // A raised pivot gives the unknowns that are collinear with it a huge variance.
    const Real redundant = sweep_all(team_, work_, count_, count_, least_pivot);
    return {.swept = work_,
            .least_pivot = &least_pivot,
            .variance = variance,
            .determined = redundant < Real(1)};
  }

 private:
  struct State {
    Vector x;
    Vector trial;
    Vector step;
    Vector descent;  ///< J'r at x.
    Vector pull;     ///< J'J times the step that led to the trial.
    BoundedQuadratic<Real> box;
  };

  /// What was found at a trial. The curvatures are along the step s that led there: s'J'Js from the
  /// normal matrix, and the secant's from the change in J'r.
  struct Trial {
    Real misfit;
    Real prior;
    Real linearised_curvature;
    Real secant_curvature;
  };

  /// What is added to the normal matrix to keep a step from overshooting.
  struct Restraint {
    Real secant_update;  ///< A multiple of pull x pull.
    Real damping;        ///< A multiple of the priors' precisions.
  };

  /// What the linearised model expects of the next step.
  struct Prediction {
    Real misfit;
    Real prior;
    Real curvature;
    Real reach;  ///< Its longest part, in `longest_step`s.
  };

  static constexpr int kFirstSteps = 3;

  /// How many times the cost may grow in a step that is taken.
  UNSCATTER_INLINE static float allowed_rise(const Search<Real>& search, int count) {
    constexpr int kLastRisingStep = 20;
    if (!search.non_monotone || count > kLastRisingStep) {
      return 1;
    }
    return count <= kFirstSteps ? 1e4F : 3;
  }

  [[nodiscard]] UNSCATTER_INLINE Real inside(int i, Real value) const {
    return clamp(value, Real(unknowns_[i].low), Real(unknowns_[i].high));
  }

  [[nodiscard]] UNSCATTER_INLINE Real prior_cost(int i, Real value) const {
    const Real off = value - unknowns_[i].prior_centre;
    const float knee = unknowns_[i].prior_knee;
    if (knee == kInfinity) {
      return unknowns_[i].prior_precision * off * off;
    }
    return unknowns_[i].prior_precision *
           (min(off * off, Real(knee * knee)) + knee * knee * log(past_knee(i, value)));
  }

  /// ((value - centre) / knee)^2, but at least 1. The Gaussian that is tangent to the prior at
  /// `value` has that many times the prior's variance.
  [[nodiscard]] UNSCATTER_INLINE Real past_knee(int i, Real value) const {
    const Real share = (value - unknowns_[i].prior_centre) * (1 / unknowns_[i].prior_knee);
    return max(share * share, Real(1));
  }

  template <class Linearise>
  [[nodiscard]] UNSCATTER_INLINE Trial evaluate(int rows, Linearise linearise) const {
    for (int first = 0; first < rows; first += kTeamWidth) {
      linearise(first);
      add_products(team_, work_, count_ + 1, std::min(rows - first, int{kTeamWidth}), first == 0,
                   normal_);
    }
    State& state = *state_;
    std::array<Real, 3> sums{};
    for_each_element(team_, count_, [&](int i) {
      state.pull[i] = product_at(normal_, state.step, count_, i);
      sums = {sums[0] + prior_cost(i, state.trial[i]), sums[1] + state.step[i] * state.pull[i],
              sums[2] + state.step[i] * (state.descent[i] - normal_[count_][i])};
    });
    sums = team_.total(sums);
    return {normal_[count_][count_], sums[0], sums[1], sums[2]};
  }

  /// Where two unknowns are nearly collinear, the Hessian term that Gauss-Newton leaves out can
  /// double the curvature along their valley, and its steps then overshoot back and forth. So the
  /// normal matrix gets a rank-one secant update, of this multiple of pull x pull.
  UNSCATTER_INLINE static Real secant_update(const Trial& found, const Prediction& last,
                                             Real variance) {
    const Real ratio =
        2.0F * found.secant_curvature / (last.curvature + found.linearised_curvature);
    // One secant is no ground for more than this.
    const Real factor = clamp(ratio, Real(1), Real(8));
    // Over more than ten standard deviations, the secant does not show the Hessian at the minimum.
    return select(Real(1e-30F) < found.linearised_curvature && last.curvature < 100.0F * variance,
                  (factor - 1.0F) / found.linearised_curvature, Real(0));
  }

  /// The normal equations with the priors' rows, all multiplied by the variance.
  UNSCATTER_INLINE void assemble(Real variance, const Restraint& restraint) const {
    State& state = *state_;
    for_each_element(team_, count_, [&](int i) {
      const Real own = restraint.secant_update * state.pull[i];
      for (int j = 0; j < count_; ++j) {
        work_[j][i] = normal_[j][i] + own * state.pull[j];
      }
      const Real weight = variance * unknowns_[i].prior_precision / past_knee(i, state.x[i]);
      work_[i][i] = work_[i][i] + weight * (1.0F + restraint.damping);
      work_[i][count_] = work_[count_][i] =
          state.descent[i] - weight * (state.x[i] - unknowns_[i].prior_centre);
      state.box.least_pivot[i] = max(kLeastPivot * work_[i][i], Real(1e-30F));
    });
  }

  UNSCATTER_INLINE void propose(Real variance, const Restraint& restraint, Real trust,
                                Mask<Real> wanted) const {
    State& state = *state_;
    assemble(variance, restraint);
    for_each_element(team_, count_, [&](int i) {
      const Real longest = trust * unknowns_[i].longest_step;
      state.box.low[i] = max(unknowns_[i].low - state.x[i], -longest);
      state.box.high[i] = min(unknowns_[i].high - state.x[i], longest);
    });
    state.box.solve(team_, work_, count_, wanted);
  }

  /// Lanes that are not `running` keep the `last` forecast.
  [[nodiscard]] UNSCATTER_INLINE Prediction prediction(Real misfit, Mask<Real> accepted,
                                                       Mask<Real> running,
                                                       const Prediction& last) const {
    const State& state = *state_;
    std::array<Real, 3> sums{};
    Real reach(0);
    for_each_element(team_, count_, [&](int i) {
      const Real step = state.step[i];
      sums = {sums[0] + step * state.descent[i], sums[1] + prior_cost(i, state.x[i] + step),
              sums[2] + step * product_at(normal_, state.step, count_, i)};
      reach = max(reach, abs(step) * (1 / unknowns_[i].longest_step));
    });
    sums = team_.total(sums);
    reach = -team_.least(-reach);
    // After a rejected step, the normal matrix is not that of x.
    const Real shrunk = reach / max(last.reach, Real(1e-30F));
    const Real curvature = select(accepted, sums[2], shrunk * shrunk * last.curvature);
    return {.misfit = select(running, misfit - 2.0F * sums[0] + curvature, last.misfit),
            .prior = select(running, sums[1], last.prior),
            .curvature = curvature,
            .reach = reach};
  }

  Team team_;
  const Unknown* unknowns_;
  int count_;
  State* state_;
  Vector* normal_;  ///< J'J at the trial, with J'r and r'r in a last row and column.
  Vector* work_;    ///< The Jacobian, and then the equations that are solved.
};

}  // namespace unscatter
