// Bounded nonlinear least squares for a few unknowns, by Levenberg-Marquardt. It is free of
// branches on data, so that SIMD lanes solve their own problems side by side, and each lane's
// answer is the same whatever its neighbours hold.
#pragma once

#include <array>

#include "core/numerics/real.h"
#include "core/numerics/symmetric.h"

namespace unscatter {

/// The sums over all observations that one Gauss-Newton step needs.
template <class Real, int N>
struct NormalEquations {
  Symmetric<Real, N> curvature;  ///< J'WJ
  std::array<Real, N> descent;   ///< J'Wr
  Real cost;                     ///< r'Wr
  Real unweighted_cost;          ///< r'r

  /// Adds one observation. `residual` is measured minus modelled, and `slope` is the model's.
  UNSCATTER_INLINE void add(Real residual, const std::array<Real, N>& slope, Real weight) {
    UNSCATTER_UNROLL
    for (int row = 0; row < N; ++row) {
      const Real weighted = weight * slope[row];
      descent[row] = descent[row] + weighted * residual;
      UNSCATTER_UNROLL
      for (int column = 0; column <= row; ++column) {
        curvature(row, column) = curvature(row, column) + weighted * slope[column];
      }
    }
    cost = cost + weight * residual * residual;
    unweighted_cost = unweighted_cost + residual * residual;
  }

  /// Replaces each sum with `combine(own, other's)`.
  template <class Combine>
  UNSCATTER_INLINE void merge(const NormalEquations& other, Combine combine) {
    UNSCATTER_UNROLL
    for (int i = 0; i < (N * (N + 1)) / 2; ++i) {
      curvature.lower[i] = combine(curvature.lower[i], other.curvature.lower[i]);
    }
    UNSCATTER_UNROLL
    for (int i = 0; i < N; ++i) {
      descent[i] = combine(descent[i], other.descent[i]);
    }
    cost = combine(cost, other.cost);
    unweighted_cost = combine(unweighted_cost, other.unweighted_cost);
  }
};

/// The interval of one unknown. Equal ends fix it.
struct Unknown {
  float low;
  float high;
  float longest_step;  ///< How far the linearised model is trusted.
};

template <class Real>
struct StopRule {
  /// Stop once the next step promises to lower the cost by less than
  /// `relative * cost + absolute`. That step is still taken.
  Real relative;
  Real absolute;
  int max_evaluations;
};

template <class Real, int N>
struct Minimum {
  std::array<Real, N> x;
  NormalEquations<Real, N> equations;  ///< From before the last, negligible step.
  Real cost;                           ///< As expected after that step.
  Mask<Real> converged;
};

namespace detail {

template <class Real, int N>
struct Proposal {
  std::array<Real, N> x;
  Real promised;  ///< The fall in cost that the linearised model expects.
};

/// A damped Gauss-Newton step from `x` that stays in bounds.
template <class Real, int N>
UNSCATTER_INLINE Proposal<Real, N> propose(const std::array<Unknown, N>& unknowns,
                                           const std::array<Real, N>& x,
                                           const NormalEquations<Real, N>& equations,
                                           Real damping) {
  std::array<Real, N> low;
  std::array<Real, N> high;
  std::array<Mask<Real>, N> held;
  UNSCATTER_UNROLL
  for (int i = 0; i < N; ++i) {
    low[i] = max(Real(unknowns[i].low), x[i] - unknowns[i].longest_step);
    high[i] = min(Real(unknowns[i].high), x[i] + unknowns[i].longest_step);
    const Real room = select(equations.descent[i] < Real(0), x[i] - low[i], high[i] - x[i]);
    held[i] = !(Real(0) < room);
  }
  const auto step = Cholesky<Real, N>(equations.curvature, held, damping).solve(equations.descent);

  // Merely clipping the step would leave the valley that correlated unknowns share. So those that
  // overshoot stop at their limit, and the others are solved again given that.
  Proposal<Real, N> proposal{.promised = Real(0)};
  std::array<Real, N> descent = equations.descent;
  UNSCATTER_UNROLL
  for (int i = 0; i < N; ++i) {
    proposal.promised = proposal.promised + step[i] * equations.descent[i];
    const Real wanted = x[i] + step[i];
    held[i] = held[i] || wanted < low[i] || high[i] < wanted;
    proposal.x[i] = select(held[i], clamp(wanted, low[i], high[i]), x[i]);
    UNSCATTER_UNROLL
    for (int j = 0; j < N; ++j) {
      descent[j] = descent[j] - equations.curvature(i, j) * (proposal.x[i] - x[i]);
    }
  }
  const auto rest = Cholesky<Real, N>(equations.curvature, held, damping).solve(descent);
  UNSCATTER_UNROLL
  for (int i = 0; i < N; ++i) {
    proposal.x[i] = clamp(proposal.x[i] + rest[i], low[i], high[i]);
  }
  return proposal;
}

/// How many times more curved the cost proved along `step` than Gauss-Newton took it to be.
template <class Real, int N>
UNSCATTER_INLINE Real stiffness(const std::array<Real, N>& step,
                                const NormalEquations<Real, N>& before,
                                const NormalEquations<Real, N>& after) {
  const Real found = dot(step, before.descent) - dot(step, after.descent);
  const Real assumed = dot(step, before.curvature * step) + dot(step, after.curvature * step);
  // One secant is no ground for more than this.
  return select(Real(0) < assumed, clamp(2.0F * found / assumed, Real(0.5F), Real(8)), Real(1));
}

/// Multiplies the curvature along `step` by `factor`, and leaves it in all conjugate directions.
template <class Real, int N>
UNSCATTER_INLINE NormalEquations<Real, N> stiffened(NormalEquations<Real, N> equations,
                                                    const std::array<Real, N>& step, Real factor) {
  const std::array<Real, N> pull = equations.curvature * step;
  const Real along = dot(step, pull);
  const Real scale = select(Real(0) < along, (factor - 1.0F) / along, Real(0));
  UNSCATTER_UNROLL
  for (int row = 0; row < N; ++row) {
    UNSCATTER_UNROLL
    for (int column = 0; column <= row; ++column) {
      equations.curvature(row, column) =
          equations.curvature(row, column) + scale * pull[row] * pull[column];
    }
  }
  return equations;
}

}  // namespace detail

/// Minimises the cost of `evaluate(x)`, which returns NormalEquations, from `start`. Lanes outside
/// `wanted` are carried along but never waited for.
///
/// Where two unknowns nearly stand in for each other, the term that Gauss-Newton leaves out can
/// double the curvature along their valley, and its steps then overshoot back and forth for dozens
/// of iterations. So each step's secant corrects the curvature for the next.
template <int N, class Real, class Evaluate>
UNSCATTER_INLINE Minimum<Real, N> minimise(const std::array<Unknown, N>& unknowns,
                                           const std::array<Real, N>& start,
                                           const StopRule<Real>& stop, Mask<Real> wanted,
                                           Evaluate evaluate) {
  constexpr float kFirstDamping = 1e-4F;

  Minimum<Real, N> best{.x = start, .equations = {}};
  best.equations.cost = Real(kInfinity);
  std::array<Real, N> trial = start;
  Real damping(kFirstDamping);
  Mask<Real> running = wanted;

  for (int count = 0; count < stop.max_evaluations && any(running); ++count) {
    const NormalEquations<Real, N> equations = evaluate(trial);
    const Mask<Real> better = running && equations.cost < best.equations.cost;
    std::array<Real, N> step;
    UNSCATTER_UNROLL
    for (int i = 0; i < N; ++i) {
      step[i] = trial[i] - best.x[i];
      best.x[i] = select(better, trial[i], best.x[i]);
    }
    const Real stiffness = detail::stiffness<Real, N>(step, best.equations, equations);
    best.equations.merge(equations, [&](Real old, Real now) { return select(better, now, old); });
    damping = select(better, 0.2F * damping, max(10.0F * damping, Real(kFirstDamping)));

    const auto proposal = detail::propose<Real, N>(
        unknowns, best.x, detail::stiffened<Real, N>(best.equations, step, stiffness), damping);
    const Mask<Real> done =
        running && proposal.promised < stop.relative * best.equations.cost + stop.absolute;
    UNSCATTER_UNROLL
    for (int i = 0; i < N; ++i) {
      best.x[i] = select(done, proposal.x[i], best.x[i]);
    }
    best.cost = select(running, best.equations.cost - proposal.promised, best.cost);
    trial = proposal.x;
    running = running && !done;
  }
  best.converged = wanted && !running;
  return best;
}

}  // namespace unscatter
