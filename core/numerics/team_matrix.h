// Small vectors and symmetric matrices in memory that a Team shares. Their sizes are chosen at run
// time, so one compiled kernel serves any number of unknowns.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "core/numerics/team.h"

namespace unscatter {

/// The most elements in a TeamVector: one for each thread of a warp.
inline constexpr int kTeamWidth = 32;

/// A GPU thread reads this many neighbouring elements at once.
inline constexpr int kQuad = 4;

UNSCATTER_INLINE constexpr int in_whole_quads(int count) {
  return (count + kQuad - 1) / kQuad * kQuad;
}

/// A matrix is an array of these. The spare quad puts its rows in different banks of shared memory.
template <class Real>
struct alignas(std::max(kQuad * sizeof(float), alignof(Real))) TeamVector {
  std::array<Real, kTeamWidth + kQuad> elements;

  UNSCATTER_INLINE Real& operator[](int i) { return elements[i]; }
  UNSCATTER_INLINE Real operator[](int i) const { return elements[i]; }

  /// A copy if that is one load, and otherwise a view.
  [[nodiscard]] UNSCATTER_INLINE auto quad(int index) const {
    const Real* first = &elements[kQuad * index];
    if constexpr (std::is_same_v<Real, float>) {
      return std::array{first[0], first[1], first[2], first[3]};
    } else {
      return first;
    }
  }
};

/// `share_out` for at most kTeamWidth items, which a warp takes without a loop.
template <class Team, class Body>
UNSCATTER_INLINE void for_each_element(Team team, int count, Body body) {
  if constexpr (requires { requires Team::kSize >= kTeamWidth; }) {
    if (team.rank() < count) {
      body(team.rank());
    }
    team.sync();
  } else {
    share_out(team, count, body);
  }
}

/// Adds the products of each pair of `columns` to the symmetric matrix `sums`, or starts it with
/// them. Both matrices have room for `count` in whole quads.
template <class Real, class Team>
UNSCATTER_COMPILED_ONCE void add_products(Team team, TeamVector<Real>* columns, int count,
                                          int length, bool starts, TeamVector<Real>* sums) {
  for_each_element(team, count, [&](int i) {
    for (int row = length; row % kQuad != 0; ++row) {
      columns[i][row] = Real(0);
    }
  });
  // An item is one row of a block of 4 x 4 in the lower triangle.
  const int side = in_whole_quads(count) / kQuad;
  share_out(team, kQuad * side * (side + 1) / 2, [&](int item) {
    int block_row = 0;
    int block_column = item / kQuad;
    while (block_column > block_row) {
      block_column -= ++block_row;
    }
    const int row = (kQuad * block_row) + (item % kQuad);
    const int first = kQuad * block_column;
    std::array<Real, kQuad> products{};
    for (int quad = 0; kQuad * quad < length; ++quad) {
      const auto own = columns[row].quad(quad);
      UNSCATTER_UNROLL
      for (int j = 0; j < kQuad; ++j) {
        const auto other = columns[first + j].quad(quad);
        UNSCATTER_UNROLL
        for (int k = 0; k < kQuad; ++k) {
          products[j] = products[j] + own[k] * other[k];
        }
      }
    }
    UNSCATTER_UNROLL
    for (int j = 0; j < kQuad; ++j) {
      if (first + j <= row) {
        const Real sum = starts ? products[j] : sums[first + j][row] + products[j];
        sums[first + j][row] = sum;
        sums[row][first + j] = sum;
      }
    }
  });
}

/// Element `i` of a symmetric matrix times a vector.
template <class Real>
UNSCATTER_INLINE Real product_at(const TeamVector<Real>* matrix, const TeamVector<Real>& vector,
                                 int count, int i) {
  Real sum(0);
  for (int j = 0; j < count; ++j) {
    sum = sum + matrix[j][i] * vector[j];
  }
  return sum;
}

/// The sweep operator (Goodnight, The American Statistician 33, 149, 1979) on a symmetric matrix.
///
/// Sweeping a set of pivots turns their block into minus its inverse, and the rest of their rows
/// into the solutions for the other columns. `direction` is 1 to sweep, -1 to undo that, and 0 for
/// lanes that are to stay as they are.
template <class Real, class Team>
UNSCATTER_COMPILED_ONCE void sweep(Team team, TeamVector<Real>* matrix, int count, int pivot,
                                   Real direction) {
  const Mask<Real> active = Real(0) < abs(direction);
  const Real inverse = select(active, 1.0F / matrix[pivot][pivot], Real(0));
  for_each_element(team, count, [&](int i) {
    if (i == pivot) {
      return;
    }
    TeamVector<Real>& row = matrix[i];
    const Real old = row[pivot];
    const Real multiple = old * inverse;
    for (int quad = 0; kQuad * quad < count; ++quad) {
      const auto own = row.quad(quad);
      const auto pivots = matrix[pivot].quad(quad);
      UNSCATTER_UNROLL
      for (int k = 0; k < kQuad; ++k) {
        row[(kQuad * quad) + k] = own[k] - multiple * pivots[k];
      }
    }
    row[pivot] = select(active, direction * multiple, old);
  });
  for_each_element(team, count, [&](int i) {
    matrix[pivot][i] = select(active, i == pivot ? -inverse : matrix[i][pivot], matrix[pivot][i]);
  });
}

/// Sweeps the first `pivots` in turn. One that is not above its `least_pivots` is rounding noise,
/// and is raised to that. Returns how many were.
template <class Real, class Team>
UNSCATTER_INLINE Real sweep_all(Team team, TeamVector<Real>* matrix, int count, int pivots,
                                const TeamVector<Real>& least_pivots) {
  Real raised(0);
  for (int i = 0; i < pivots; ++i) {
    const Mask<Real> sound = least_pivots[i] < matrix[i][i];
    raised = raised + indicator<Real>(!sound);
    matrix[i][i] = select(sound, matrix[i][i], least_pivots[i]);
    sweep(team, matrix, count, i, Real(1));
  }
  return raised;
}

}  // namespace unscatter
