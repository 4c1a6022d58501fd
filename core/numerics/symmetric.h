#pragma once

#include <array>

#include "core/numerics/real.h"

namespace unscatter {

template <class Real, std::size_t N>
UNSCATTER_INLINE Real dot(const std::array<Real, N>& a, const std::array<Real, N>& b) {
  Real sum = a[0] * b[0];
  UNSCATTER_UNROLL
  for (std::size_t i = 1; i < N; ++i) {
    sum = sum + a[i] * b[i];
  }
  return sum;
}

/// A small symmetric matrix that keeps its lower triangle in registers.
template <class Real, int N>
struct Symmetric {
  std::array<Real, (N * (N + 1)) / 2> lower;

  UNSCATTER_INLINE static constexpr int index(int row, int column) {
    return row < column ? ((column * (column + 1)) / 2) + row : ((row * (row + 1)) / 2) + column;
  }
  UNSCATTER_INLINE Real& operator()(int row, int column) { return lower[index(row, column)]; }
  UNSCATTER_INLINE Real operator()(int row, int column) const { return lower[index(row, column)]; }

  UNSCATTER_INLINE std::array<Real, N> operator*(const std::array<Real, N>& x) const {
    std::array<Real, N> product;
    UNSCATTER_UNROLL
    for (int row = 0; row < N; ++row) {
      product[row] = (*this)(row, 0) * x[0];
      UNSCATTER_UNROLL
      for (int column = 1; column < N; ++column) {
        product[row] = product[row] + (*this)(row, column) * x[column];
      }
    }
    return product;
  }
};

/// The factors L D L' of the rows and columns of a positive definite matrix that are not `held`.
/// Held unknowns come out of `solve` as zero.
template <class Real, int N>
class Cholesky {
 public:
  using Vector = std::array<Real, N>;

  /// The diagonal is first multiplied by 1 + `damping`.
  UNSCATTER_INLINE Cholesky(const Symmetric<Real, N>& matrix, const std::array<Mask<Real>, N>& held,
                            Real damping)
      : factor_(matrix) {
    UNSCATTER_UNROLL
    for (int i = 0; i < N; ++i) {
      factor_(i, i) = factor_(i, i) * (1.0F + damping);
    }
    UNSCATTER_UNROLL
    for (int pivot = 0; pivot < N; ++pivot) {
      // A pivot that has lost six digits is rounding noise: its unknown is not determined.
      const Mask<Real> sound = 1e-6F * matrix(pivot, pivot) < factor_(pivot, pivot);
      inverse_pivot_[pivot] = select(sound && !held[pivot], 1.0F / factor_(pivot, pivot), Real(0));
      UNSCATTER_UNROLL
      for (int row = N - 1; row > pivot; --row) {
        const Real multiple = factor_(row, pivot) * inverse_pivot_[pivot];
        UNSCATTER_UNROLL
        for (int column = pivot + 1; column <= row; ++column) {
          factor_(row, column) = factor_(row, column) - multiple * factor_(column, pivot);
        }
        factor_(row, pivot) = multiple;
      }
    }
  }

  /// False for an unknown that is held, or that those before it make redundant.
  [[nodiscard]] UNSCATTER_INLINE Mask<Real> determines(int unknown) const {
    return Real(0) < inverse_pivot_[unknown];
  }

  [[nodiscard]] UNSCATTER_INLINE Vector solve(Vector x) const {
    UNSCATTER_UNROLL
    for (int row = 1; row < N; ++row) {
      UNSCATTER_UNROLL
      for (int column = 0; column < row; ++column) {
        x[row] = x[row] - factor_(row, column) * x[column];
      }
    }
    UNSCATTER_UNROLL
    for (int column = N - 1; column >= 0; --column) {
      x[column] = x[column] * inverse_pivot_[column];
      UNSCATTER_UNROLL
      for (int row = column + 1; row < N; ++row) {
        x[column] = x[column] - factor_(row, column) * x[row];
      }
    }
    return x;
  }

  /// One element of the inverse's diagonal.
  [[nodiscard]] UNSCATTER_INLINE Real inverse_diagonal(int unknown) const {
    Vector unit;
    UNSCATTER_UNROLL
    for (int i = 0; i < N; ++i) {
      unit[i] = Real(i == unknown ? 1.0F : 0.0F);
    }
    return solve(unit)[unknown];
  }

 private:
  Symmetric<Real, N> factor_;
  Vector inverse_pivot_;
};

}  // namespace unscatter
