// Passes over long vectors. Each sums in a fixed order, so a solve is bit-reproducible.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/device/pass.h"
#include "core/numerics/real.h"

namespace unscatter::ordinates {

/// Vectors of one length, one after another.
struct Rows {
  const double* first;
  std::int64_t length;
  int count;

  [[nodiscard]] UNSCATTER_INLINE double at(int row, std::int64_t column) const {
    return first[row * length + column];
  }
};

/// A small matrix times rows: from moments to directions, or back. An item is a column.
struct ChangeBasis {
  static constexpr const char* kName = "change_basis";
  /// The matrix's rows are padded with zeros to a multiple of this.
  static constexpr int kGroup = 16;
  Rows in;
  const double* matrix;  ///< A row for each row of `in`.
  int out_count;
  double* out;

  [[nodiscard]] UNSCATTER_INLINE static int padded(int count) {
    return (count + kGroup - 1) / kGroup * kGroup;
  }

  UNSCATTER_INLINE void operator()(std::int64_t item) const {
    for (int group = 0; group < out_count; group += kGroup) {
      std::array<double, kGroup> sums{};
      for (int row = 0; row < in.count; ++row) {
        const double value = in.at(row, item);
        UNSCATTER_UNROLL
        for (int i = 0; i < kGroup; ++i) {
          sums[i] += matrix[row * padded(out_count) + group + i] * value;
        }
      }
      UNSCATTER_UNROLL
      for (int i = 0; i < kGroup; ++i) {
        if (group + i < out_count) {
          out[(group + i) * in.length + item] = sums[i];
        }
      }
    }
  }
};

/// The most rows that CombineRows and PartialDots take at once.
inline constexpr int kRowsAtOnce = 8;

/// out = kept x out + the rows times their factors. An item is a column.
struct CombineRows {
  static constexpr const char* kName = "krylov";
  Rows in;
  std::array<double, kRowsAtOnce> factors;
  double kept;  ///< If it is 0, `out` is not read.
  double* out;

  UNSCATTER_INLINE void operator()(std::int64_t item) const {
    double sum = kept == 0 ? 0 : kept * out[item];
    UNSCATTER_UNROLL
    for (int row = 0; row < kRowsAtOnce; ++row) {
      sum += row < in.count ? factors[row] * in.at(row, item) : 0;
    }
    out[item] = sum;
  }
};

/// Weighted dot products of a vector with some rows, as partial sums. An item is kShare columns.
struct PartialDots {
  static constexpr const char* kName = "krylov";
  static constexpr int kTeam = 32;
  static constexpr int kShare = 512;  ///< Columns.
  Rows in;
  const double* vector;
  const double* weights;
  double* out;  ///< By row and share.

  [[nodiscard]] UNSCATTER_INLINE static std::int64_t shares(std::int64_t length) {
    return (length + kShare - 1) / kShare;
  }

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    const std::int64_t end = std::min((item + 1) * kShare, in.length);
    std::array<double, kRowsAtOnce> sums{};
    for (std::int64_t column = item * kShare + team.rank(); column < end; column += team.size()) {
      const double value = weights[column] * vector[column];
      UNSCATTER_UNROLL
      for (int row = 0; row < kRowsAtOnce; ++row) {
        sums[row] += row < in.count ? value * in.at(row, column) : 0;
      }
    }
    sums = team.total(sums);
    UNSCATTER_UNROLL
    for (int row = 0; row < kRowsAtOnce; ++row) {
      if (row < in.count && team.rank() == 0) {
        out[row * shares(in.length) + item] = sums[row];
      }
    }
  }
};

/// Sums each row. An item is a row.
struct ReduceRows {
  static constexpr const char* kName = "krylov";
  static constexpr int kTeam = 512;
  Rows in;
  double* out;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    std::array<double, 1> sum{};
    for (std::int64_t column = team.rank(); column < in.length; column += team.size()) {
      sum[0] += in.at(static_cast<int>(item), column);
    }
    sum = team.total(sum);
    if (team.rank() == 0) {
      out[item] = sum[0];
    }
  }
};

}  // namespace unscatter::ordinates
