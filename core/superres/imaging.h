// The forward model, from the fine (super-resolved) image to a frame: shift, blur and decimation,
// as one short filter along each axis. The fine image has a margin, so that no filter reaches
// beyond it and a border needs no rule.
#pragma once

#include <algorithm>

#include "core/numerics/real.h"
#include "core/superres/settings.h"

namespace unscatter::superres {

/// The sizes of one image that is solved for: a slice, or in three dimensions a volume.
struct Grid {
  Grid() = default;
  /// Both must be checked.
  Grid(const Shape& shape, const Settings& settings);

  [[nodiscard]] UNSCATTER_INLINE int coarse_count() const {
    return coarse[0] * coarse[1] * coarse[2];
  }
  [[nodiscard]] UNSCATTER_INLINE int fine_count() const { return fine[0] * fine[1] * fine[2]; }
  /// Without the margin.
  [[nodiscard]] UNSCATTER_INLINE Triple<int> kept() const {
    return {coarse[0] * scale[0], coarse[1] * scale[1], coarse[2] * scale[2]};
  }
  [[nodiscard]] UNSCATTER_INLINE int kept_count() const {
    return coarse_count() * scale[0] * scale[1] * scale[2];
  }

  Triple<int> coarse{1, 1, 1};
  Triple<int> scale{1, 1, 1};
  Triple<int> taps{1, 1, 1};
  Triple<int> margin{};
  Triple<int> fine{1, 1, 1};
};

UNSCATTER_INLINE int index_of(Triple<int> at, Triple<int> size) {
  return (at[2] * size[1] + at[1]) * size[0] + at[0];
}

UNSCATTER_INLINE Triple<int> place_of(int index, Triple<int> size) {
  const int row = index / size[0];
  const int slice = size[2] == 1 ? 0 : row / size[1];
  return {index - row * size[0], row - slice * size[1], slice};
}

/// A grid's counts for the loops below. Those of the usual case are known to the compiler, which
/// then unrolls the loops. There a thread also takes a patch of 2 x 2 fine voxels, which share
/// their samples.
struct AnyLoops {
  static constexpr int kAxes = 3;
  static constexpr int kPatch = 1;
  UNSCATTER_INLINE static int scale(const Grid& grid, int axis) { return grid.scale[axis]; }
  UNSCATTER_INLINE static int taps(const Grid& grid, int axis) { return grid.taps[axis]; }
};

struct UsualLoops {
  static constexpr int kAxes = 2;
  static constexpr int kPatch = 2;
  UNSCATTER_INLINE static constexpr int scale(const Grid& /*grid*/, int axis) {
    return axis < 2 ? 2 : 1;
  }
  UNSCATTER_INLINE static constexpr int taps(const Grid& /*grid*/, int axis) {
    return axis < 2 ? 5 : 1;
  }
  static bool suit(const Grid& grid) {
    return grid.scale == Triple<int>{2, 2, 1} && grid.taps == Triple<int>{5, 5, 1};
  }
};

/// A value for each voxel of a patch, by y and x.
template <class Loops>
using Patch = std::array<std::array<float, Loops::kPatch>, Loops::kPatch>;

/// One frame's operator. Its samples are the frame's voxels, moved by the shift's whole part.
struct alignas(16) Imaging {
  static constexpr int kMostTaps = 32;

  Imaging() = default;
  Imaging(const Grid& grid, const Settings& settings, const Shift& frame_shift);

  /// What the sample at `at` sees of a fine image.
  template <class Loops>
  [[nodiscard]] UNSCATTER_INLINE float observe(const Grid& grid, const float* fine,
                                               Triple<int> at) const {
    const auto first = [&](int axis) {
      return start[axis] + lead[axis] + Loops::scale(grid, axis) * at[axis];
    };
    const auto weight = [&](int axis, int tap) {
      return axis < Loops::kAxes ? weights[axis][lead[axis] + tap] : 1;
    };
    const float* corner = fine + index_of({first(0), first(1), first(2)}, grid.fine);
    float sum = 0;
    for (int z = 0; z < Loops::taps(grid, 2); ++z) {
      for (int y = 0; y < Loops::taps(grid, 1); ++y) {
        const float* row = corner + index_of({0, y, z}, grid.fine);
        float along = 0;
        for (int x = 0; x < Loops::taps(grid, 0); ++x) {
          along += weight(0, x) * row[x];
        }
        sum += along * weight(1, y) * weight(2, z);
      }
    }
    return sum;
  }

  /// The adjoint: adds what the samples give back to the patch whose first voxel is at `at`.
  template <class Loops>
  UNSCATTER_INLINE void spread(const Grid& grid, const float* samples, Triple<int> at,
                               Patch<Loops>& sums) const {
    const Watchers<Loops> xs(*this, grid, at, 0);
    const Watchers<Loops> ys(*this, grid, at, 1);
    const Watchers<Loops> zs(*this, grid, at, 2);
    for (int z = 0; z < zs.count; ++z) {
      for (int y = 0; y < ys.count; ++y) {
        const int row = index_of({0, ys.last - y, zs.last - z}, grid.coarse);
        std::array<float, Loops::kPatch> along{};
        for (int x = 0; x < xs.count; ++x) {
          const float sample =
              xs.exists(x) && ys.exists(y) && zs.exists(z) ? samples[row + xs.last - x] : 0;
          for (int right = 0; right < Loops::kPatch; ++right) {
            along[right] += xs.weight(x, right) * sample;
          }
        }
        for (int i = 0; i < Loops::kPatch * Loops::kPatch; ++i) {
          const int down = i / Loops::kPatch;
          sums[down][i % Loops::kPatch] += along[i % Loops::kPatch] * ys.weight(y, down) *
                                           (Loops::kAxes == 3 ? zs.weight(z, 0) : 1);
        }
      }
    }
  }

  Triple<std::array<float, kMostTaps>> weights{};  ///< Zeros stand before and after the taps.
  Triple<int> start{};  ///< The fine voxel of the first sample's first weight: 0 or the scale.
  Triple<int> lead{};   ///< The zeros before the taps.
  Triple<int> whole_shift{};  ///< Sample i is the frame's voxel i - this.
  Triple<float> shift{};

 private:
  /// The samples along one axis whose filters may cover a patch: `last`, and those before it.
  template <class Loops>
  struct Watchers {
    UNSCATTER_INLINE Watchers(const Imaging& imaging, const Grid& grid, Triple<int> at, int axis)
        : scale(Loops::scale(grid, axis)),
          count((Loops::taps(grid, axis) + 2 * scale - 2) / scale),
          taps(imaging.weights[axis].data()) {
      if (axis < Loops::kAxes) {
        end = grid.coarse[axis];
        last = static_cast<int>(static_cast<unsigned>(at[axis]) / scale) -
               (imaging.start[axis] > 0 ? 1 : 0);
        taps += Loops::kPatch == 1 ? static_cast<unsigned>(at[axis]) % scale : 0;
      }
    }

    [[nodiscard]] UNSCATTER_INLINE bool exists(int i) const {
      return static_cast<unsigned>(last - i) < end;
    }
    [[nodiscard]] UNSCATTER_INLINE float weight(int i, int voxel) const {
      return taps[i * scale + voxel];
    }

    int scale;
    int count;
    const float* taps;
    unsigned end = 1;
    int last = 0;
  };
};

/// Keys's cubic convolution kernel: the weight of a voxel this far from where a value is wanted.
double cubic_weight(double distance);

}  // namespace unscatter::superres
