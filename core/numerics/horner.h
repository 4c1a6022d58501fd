#pragma once

#include <type_traits>

#include "core/numerics/dual.h"

namespace unscatter {

/// The polynomial of the given degree in `x`, by Horner's rule, unrolled at compile time.
///
/// `coefficient(power)` is called with a std::integral_constant and returns a Dual<Real, N>. The
/// result carries those N derivatives and then the one by `x`, so nested calls evaluate a
/// polynomial in several variables together with its gradient.
template <int Degree, int Power = 0, class Real, class Coefficient>
UNSCATTER_INLINE auto horner(Real x, Coefficient coefficient) {
  const auto term = coefficient(std::integral_constant<int, Power>{});
  constexpr int kInner = std::tuple_size_v<decltype(term.derivatives)>;

  Dual<Real, kInner + 1> sum(term.value);
  UNSCATTER_UNROLL
  for (int i = 0; i != kInner; ++i) {
    sum.derivatives[i] = term.derivatives[i];
  }
  if constexpr (Power < Degree) {
    const auto higher = horner<Degree, Power + 1>(x, coefficient);
    sum.value = higher.value * x + sum.value;
    UNSCATTER_UNROLL
    for (int i = 0; i != kInner; ++i) {
      sum.derivatives[i] = higher.derivatives[i] * x + sum.derivatives[i];
    }
    // The leading term's derivative is zero, and a compiler may not drop 0 * x by itself.
    sum.derivatives[kInner] =
        Power + 1 == Degree ? higher.value : higher.derivatives[kInner] * x + higher.value;
  }
  return sum;
}

}  // namespace unscatter
