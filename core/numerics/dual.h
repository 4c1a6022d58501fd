#pragma once

#include <array>

#include "core/numerics/real.h"

namespace unscatter {

/// A dual number, for forward-mode automatic differentiation by N variables. It is a `Real` itself,
/// so a formula written for values also gives its gradient.
template <class Real, int N>
struct Dual {
  Real value;
  std::array<Real, N> derivatives;

  /// A constant.
  UNSCATTER_INLINE explicit Dual(Real constant = Real(0)) : value(constant) {
    UNSCATTER_UNROLL
    for (int i = 0; i != N; ++i) {
      derivatives[i] = Real(0);
    }
  }

  /// The variable numbered `index`.
  UNSCATTER_INLINE static Dual variable(Real at, int index) {
    Dual result(at);
    result.derivatives[index] = Real(1);
    return result;
  }

  /// f(*this), from f's value and derivative here.
  [[nodiscard]] UNSCATTER_INLINE Dual chain(Real f, Real derivative) const {
    return make(f, [&](int i) { return derivative * derivatives[i]; });
  }

  UNSCATTER_INLINE friend Dual operator+(const Dual& a, const Dual& b) {
    return make(a.value + b.value, [&](int i) { return a.derivatives[i] + b.derivatives[i]; });
  }
  UNSCATTER_INLINE friend Dual operator-(const Dual& a, const Dual& b) {
    return make(a.value - b.value, [&](int i) { return a.derivatives[i] - b.derivatives[i]; });
  }
  UNSCATTER_INLINE friend Dual operator*(const Dual& a, const Dual& b) {
    return make(a.value * b.value,
                [&](int i) { return a.derivatives[i] * b.value + a.value * b.derivatives[i]; });
  }
  UNSCATTER_INLINE friend Dual operator/(const Dual& a, const Dual& b) {
    const Real inverse = 1.0F / b.value;
    const Real ratio = a.value * inverse;
    return make(ratio,
                [&](int i) { return (a.derivatives[i] - ratio * b.derivatives[i]) * inverse; });
  }

  UNSCATTER_INLINE friend Dual operator-(const Dual& x) { return x.chain(-x.value, Real(-1)); }
  UNSCATTER_INLINE friend Dual operator+(float a, const Dual& x) {
    return x.chain(a + x.value, Real(1));
  }
  UNSCATTER_INLINE friend Dual operator-(float a, const Dual& x) { return a + -x; }
  UNSCATTER_INLINE friend Dual operator*(float a, const Dual& x) {
    return x.chain(a * x.value, Real(a));
  }
  UNSCATTER_INLINE friend Dual operator*(const Dual& x, float a) { return a * x; }

  UNSCATTER_INLINE friend Dual exp(const Dual& x) {
    const Real power = exp(x.value);
    return x.chain(power, power);
  }
  UNSCATTER_INLINE friend Dual sqrt(const Dual& x) {
    const Real root = sqrt(x.value);
    return x.chain(root, 0.5F / root);
  }

  UNSCATTER_INLINE friend Mask<Real> operator<(const Dual& a, const Dual& b) {
    return a.value < b.value;
  }
  UNSCATTER_INLINE friend Dual select(Mask<Real> mask, const Dual& yes, const Dual& no) {
    return make(select(mask, yes.value, no.value),
                [&](int i) { return select(mask, yes.derivatives[i], no.derivatives[i]); });
  }

 private:
  template <class Derivative>
  UNSCATTER_INLINE static Dual make(Real at, Derivative derivative_by) {
    Dual result(at);
    UNSCATTER_UNROLL
    for (int i = 0; i != N; ++i) {
      result.derivatives[i] = derivative_by(i);
    }
    return result;
  }
};

}  // namespace unscatter
