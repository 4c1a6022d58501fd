#pragma once

#include "core/numerics/dual.h"

namespace unscatter {

/// Where in [0, 1] a falling curve comes within `tolerance` of `target`, or NaN if it never does.
/// `curve(x)` returns a Dual<Real, 1>.
///
/// Newton's method, safeguarded: the root stays bracketed, and a step that would leave the bracket
/// becomes a bisection.
template <class Real, class Curve>
UNSCATTER_INLINE Real safeguarded_newton(const Curve& curve, Real target, Real start,
                                         float tolerance) {
  // Bisection alone would exhaust float's 24 bits in this many steps.
  constexpr int kMaxSteps = 24;

  Real low(0);
  Real high(1);
  Real x = start;
  Real root(kNaN);
  Mask<Real> searching = curve(high).value < target && target < curve(low).value;
  for (int step = 0; step < kMaxSteps && any(searching); ++step) {
    const Dual<Real, 1> here = curve(x);
    const Real excess = here.value - target;
    const Mask<Real> found = searching && abs(excess) < Real(tolerance);
    root = select(found, x, root);
    searching = searching && !found;

    low = select(Real(0) < excess, x, low);
    high = select(Real(0) < excess, high, x);
    const Real newton = x - excess / here.derivatives[0];
    x = select(low < newton && newton < high, newton, 0.5F * (low + high));
  }
  return root;
}

}  // namespace unscatter
