// One cell along one direction, by linear discontinuous finite elements, and the passes of a sweep.
//
// Radiance is kept times 4 pi, so that its weighted mean is the fluence. It has four values for
// each direction and cell: first the right-hand sides of the cell's equations, and then their
// solution. Every equation is kept times 12, which leaves its terms in whole numbers.
#pragma once

#include "core/device/pass.h"
#include "core/ordinates/schedule.h"

namespace unscatter::ordinates {

struct alignas(32) Corners {
  std::array<double, 4> at;
};

/// Times 12, the mass matrix has this x the volume off its diagonal, and twice as much on it.
inline constexpr double kMass = 0.6;

/// Gauss-Jordan elimination. Upwinding makes the matrix positive definite, so it needs no pivoting.
UNSCATTER_INLINE void solve_in_place(std::array<Corners, 4>& matrix, Corners& right) {
  UNSCATTER_UNROLL
  for (int pivot = 0; pivot < 4; ++pivot) {
    const double inverse = 1 / matrix[pivot].at[pivot];
    right.at[pivot] *= inverse;
    UNSCATTER_UNROLL
    for (int column = pivot + 1; column < 4; ++column) {
      matrix[pivot].at[column] *= inverse;
    }
    UNSCATTER_UNROLL
    for (int row = 0; row < 4; ++row) {
      const double factor = row == pivot ? 0 : matrix[row].at[pivot];
      right.at[row] -= factor * right.at[pivot];
      UNSCATTER_UNROLL
      for (int column = pivot + 1; column < 4; ++column) {
        matrix[row].at[column] -= factor * matrix[pivot].at[column];
      }
    }
  }
}

/// Views of all that a sweep reads and writes.
struct Sweep {
  const Cell* cells;
  std::int64_t cell_count;
  const Point* directions;
  int pairs;
  const Task* tasks;
  const BoundaryFace* boundary;
  std::int64_t boundary_count;
  const std::uint64_t* lags;
  std::int64_t lag_count;
  Corners* radiance;

  // Inflows that the sweep before gave.
  const double* reflected;  ///< By pair, face and corner. Null if nothing is reflected.
  const double* lagged;     ///< The upwind cell's four values, for each lag.

  /// The values across a face that light enters by, or null if none comes.
  [[nodiscard]] UNSCATTER_INLINE const double* upwind(int direction, Task task, int face,
                                                      std::int32_t across) const {
    if (((task >> face) & 1U) != 0) {
      return radiance[direction * cell_count + across].at.data();
    }
    if (across < 0) {
      const int pair = direction < pairs ? direction : direction - pairs;
      return reflected == nullptr ? nullptr : reflected + 3 * (pair * boundary_count + ~across);
    }
    const std::uint64_t key = lag_key(direction, task / 16, face);
    std::int64_t low = 0;
    for (std::int64_t high = lag_count; low < high;) {
      const std::int64_t middle = (low + high) / 2;
      if (lags[middle] < key) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    // A face that is in neither list lies along the direction, but for rounding.
    return low < lag_count && lags[low] == key ? lagged + 4 * low : nullptr;
  }

  /// Solves the task at this place in the direction's order.
  UNSCATTER_INLINE void solve(int direction, std::int64_t place) const {
    const Task task = tasks[direction * cell_count + place];
    const Cell& cell = cells[task / 16];
    Corners& own = radiance[direction * cell_count + task / 16];
    Corners right = own;
    Corners outflow;
    Corners inflow;
    std::array<const double*, 4> sources{};
    UNSCATTER_UNROLL
    for (int face = 0; face < 4; ++face) {
      outflow.at[face] = dot(directions[direction], cell.areas[face]);
      inflow.at[face] = max(-outflow.at[face], 0.0);
      sources[face] =
          outflow.at[face] < 0 ? upwind(direction, task, face, cell.across[face]) : nullptr;
    }
    // Without a branch, the four faces' loads are under way together.
    UNSCATTER_UNROLL
    for (int face = 0; face < 4; ++face) {
      const bool is_lit = sources[face] != nullptr;
      take_in(cell, face, is_lit ? inflow.at[face] : 0, is_lit ? sources[face] : own.at.data(),
              right);
    }

    // A face couples every two corners but its own.
    const double all = cell.attenuation + inflow.at[0] + inflow.at[1] + inflow.at[2] + inflow.at[3];
    std::array<Corners, 4> matrix;
    UNSCATTER_UNROLL
    for (int row = 0; row < 4; ++row) {
      UNSCATTER_UNROLL
      for (int column = 0; column < 4; ++column) {
        const double shared = all - inflow.at[row];
        matrix[row].at[column] =
            (row == column ? 2 * shared : shared - inflow.at[column]) - outflow.at[column];
      }
    }
    solve_in_place(matrix, right);
    own = right;
  }

  UNSCATTER_INLINE static void take_in(const Cell& cell, int face, double inflow,
                                       const double* values, Corners& right) {
    Corners entering;
    UNSCATTER_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      entering.at[corner] = corner == face ? 0 : values[cell.corner_across(face, corner)];
    }
    const double sum = entering.at[0] + entering.at[1] + entering.at[2] + entering.at[3];
    UNSCATTER_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      right.at[corner] += corner == face ? 0 : inflow * (sum + entering.at[corner]);
    }
  }
};

/// The right-hand sides' moments, from the radiance's. An item is a moment of a cell.
struct Scatter {
  static constexpr const char* kName = "scatter";
  const double* moments;
  const double* strengths;  ///< For each item: kMass x the volume x its degree's scattering.
  const double* emission;   ///< Added to the first moment. It may be null.
  std::int64_t cell_count;
  double* out;

  UNSCATTER_INLINE void operator()(std::int64_t item) const {
    const double* own = moments + 4 * item;
    const double sum = own[0] + own[1] + own[2] + own[3];
    const bool emits = emission != nullptr && item < cell_count;
    for (int corner = 0; corner < 4; ++corner) {
      out[4 * item + corner] =
          strengths[item] * (sum + own[corner]) + (emits ? emission[4 * item + corner] : 0);
    }
  }
};

/// Some levels of every direction. An item is a direction, whose team goes from level to level
/// in less time than a launch for each would take.
struct SweepLevels {
  static constexpr const char* kName = "sweep";
  static constexpr int kTeam = 256;
  Sweep sweep;
  const std::uint32_t* starts;  ///< Schedule::starts, from the first of these levels.
  int levels;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    const std::uint32_t* start = starts + item;
    for (int level = 0; level < levels; ++level) {
      const std::uint32_t first = *start + team.rank();
      start += 2 * sweep.pairs;
      const std::uint32_t end = *start;
      for (std::uint32_t place = first; place < end; place += team.size()) {
        sweep.solve(static_cast<int>(item), place);
      }
      team.sync();
    }
  }
};

/// Keeps the inflows of the lagged faces for the next sweep. An item is a lag.
struct KeepLagged {
  static constexpr const char* kName = "keep_inflows";
  Sweep sweep;
  double* out;

  UNSCATTER_INLINE void operator()(std::int64_t item) const {
    const auto direction = static_cast<std::int64_t>(sweep.lags[item] >> 32U);
    const auto side = static_cast<std::uint32_t>(sweep.lags[item]);
    const std::int32_t across = sweep.cells[side / 4].across[side % 4];
    for (int corner = 0; corner < 4; ++corner) {
      out[4 * item + corner] = sweep.radiance[direction * sweep.cell_count + across].at[corner];
    }
  }
};

/// What a face does to one pair of directions.
struct alignas(8) Reflection {
  float reflectance;
  std::uint16_t mirror;  ///< The outgoing direction nearest to the incoming one's mirror image.
};

/// Splits what reaches the surface into what leaves and what is reflected. An item is a corner of a
/// boundary face.
///
/// An incoming direction takes the radiance of the outgoing one nearest to its mirror image. Since
/// that is only near, it gives back a little more or less than Fresnel's law takes, and the
/// difference is spread over the reflected light of the same corner.
struct Reflect {
  static constexpr const char* kName = "keep_inflows";
  Sweep sweep;
  const double* weights;
  const Reflection* reflections;  ///< By pair and face.
  double* reflected;              ///< Null if nothing is reflected.
  double* leaving;                ///< Per area.

  UNSCATTER_INLINE void operator()(std::int64_t item) const {
    const std::int64_t face = item / 3;
    const Point normal = sweep.boundary[face].normal;
    const std::uint32_t corner = sweep.boundary[face].corners[item % 3];
    const auto radiance = [&](int direction) {
      return sweep.radiance[direction * sweep.cell_count + corner / 4].at[corner % 4];
    };
    const auto reflectance = [&](int pair) {
      return double{reflections[pair * sweep.boundary_count + face].reflectance};
    };
    const auto mirrored = [&](int pair) {
      return radiance(reflections[pair * sweep.boundary_count + face].mirror);
    };

    double transmitted = 0;
    double owed = 0;
    double capacity = 0;
    for (int pair = 0; pair < sweep.pairs; ++pair) {
      const double cosine = dot(sweep.directions[pair], normal);
      const double flow = weights[pair] * abs(cosine);
      const double outgoing = radiance(cosine > 0 ? pair : pair + sweep.pairs);
      const double share = reflected == nullptr ? 0 : reflectance(pair);
      transmitted += flow * (1 - share) * outgoing;
      if (reflected != nullptr) {
        owed += flow * share * (outgoing - mirrored(pair));
        capacity += max(flow, 0.0) * share;
      }
    }
    leaving[item] = transmitted;
    for (int pair = 0; reflected != nullptr && pair < sweep.pairs; ++pair) {
      const double correction = weights[pair] > 0 && capacity > 0 ? owed / capacity : 0;
      reflected[3 * pair * sweep.boundary_count + item] =
          reflectance(pair) * (mirrored(pair) + correction);
    }
  }
};

}  // namespace unscatter::ordinates
