// Super-resolved images that are solved for side by side, each by its own conjugate gradients.
//
// An image x minimises  sum (sample - Ax)^2 + weight x sum penalty(|grad x|^2),  where the penalty
// is Charbonnier's (pseudo-Huber): quadratic in |grad x| up to the edge threshold, and then linear.
// Every gradient of the objective here is half of the true one.
#pragma once

#include "core/superres/imaging.h"

namespace unscatter::superres {

/// How one channel is solved. Its values are taken as (value - offset) / unit.
struct Regularisation {
  float offset;
  float unit;
  float prior_weight;
  float edge_sharpness;  ///< One over the edge threshold squared, or 0 for the quadratic prior.
};

struct Problem {
  int first_frame;  ///< Of its window, among the batch's frames.
  int part;         ///< Which of a frame's slices or volumes it is.
  Regularisation regularisation;
  float gain;  ///< The frames are as bright as the first of all, and the result as its own window.
};

/// Where an image's search stands.
struct Search {
  float step;  ///< Along the direction.
  float kept;  ///< The share of the last direction in the next: the method's beta.
  double gradient_squared;
  double objective;
};

/// Views of all that the passes read and write. An iteration writes only what it has just read,
/// and so to lines that a GPU's cache holds.
struct Batch {
  static constexpr int kTileVoxels = 2048;
  static constexpr int kTileThreads = 256;
  using Sums = std::array<float, 3>;

  Grid grid;
  int window;
  int parts;  ///< Of a frame.
  const float* frames;
  const Imaging* imagings;  ///< For each frame.
  const Problem* problems;
  Search* searches;

  // By problem and fine voxel.
  float* image;
  float* direction;
  float* gradient;

  // By problem, frame and sample.
  float* residuals;
  float* changes;  ///< What each sample sees of the direction, or NaN if it has no value.

  Sums* sums;  ///< By problem and tile.

  [[nodiscard]] UNSCATTER_INLINE int tiles() const {
    return (grid.fine_count() + kTileVoxels - 1) / kTileVoxels;
  }
  [[nodiscard]] UNSCATTER_INLINE int sample_count() const { return window * grid.coarse_count(); }

  /// The value of a problem's frame at a voxel, or NaN outside.
  [[nodiscard]] UNSCATTER_INLINE float value(const Problem& problem, int frame,
                                             Triple<int> at) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (at[axis] < 0 || at[axis] >= grid.coarse[axis]) {
        return kNaN;
      }
    }
    const std::int64_t part = std::int64_t{problem.first_frame + frame} * parts + problem.part;
    const float raw = frames[part * grid.coarse_count() + index_of(at, grid.coarse)];
    return is_finite(raw) ? (raw - problem.regularisation.offset) / problem.regularisation.unit
                          : kNaN;
  }

  /// The mean of the window's voxels that lie on a fine one, or within `reach` of that. NaN if
  /// there is none.
  [[nodiscard]] UNSCATTER_INLINE float mean_near(const Problem& problem, Triple<int> fine,
                                                 int reach) const {
    const int depth = grid.coarse[2] == 1 ? 0 : reach;
    const Triple<int> box{2 * reach + 1, 2 * reach + 1, 2 * depth + 1};
    float sum = 0;
    float count = 0;
    for (int frame = 0; frame < window; ++frame) {
      const Imaging& imaging = imagings[problem.first_frame + frame];
      const auto under = [&](int axis) {
        const float place = (static_cast<float>(fine[axis] - grid.margin[axis]) + 0.5F) /
                            static_cast<float>(grid.scale[axis]);
        return static_cast<int>(std::floor(place - imaging.shift[axis]));
      };
      const Triple<int> corner{under(0) - reach, under(1) - reach, under(2) - depth};
      for (int i = 0; i < box[0] * box[1] * box[2]; ++i) {
        const Triple<int> step = reach == 0 ? Triple<int>{} : place_of(i, box);
        const float own =
            value(problem, frame, {corner[0] + step[0], corner[1] + step[1], corner[2] + step[2]});
        sum += std::isnan(own) ? 0 : own;
        count += std::isnan(own) ? 0 : 1;
      }
    }
    return count > 0 ? sum / count : kNaN;
  }
};

/// One team's share of one image.
template <class Team>
class Tile {
 public:
  UNSCATTER_INLINE Tile(const Batch& batch, std::int64_t item, Team team)
      : number(static_cast<int>(item) / batch.tiles()),
        voxels(std::int64_t{number} * batch.grid.fine_count()),
        samples(std::int64_t{number} * batch.sample_count()),
        tile_(static_cast<int>(item) % batch.tiles()),
        tiles_(batch.tiles()),
        sums_(batch.sums + item),
        team_(team) {}

  /// Calls `visit(i)` for this thread's share of `count` things.
  template <class Visit>
  UNSCATTER_INLINE void for_each(int count, Visit visit) const {
    const int each = (count + tiles_ - 1) / tiles_;
    const int end = std::min(count, (tile_ + 1) * each);
    for (int i = tile_ * each + team_.rank(); i < end; i += team_.size()) {
      visit(i);
    }
  }

  UNSCATTER_INLINE void keep(const Batch::Sums& own) const {
    const Batch::Sums all = team_.total(own);
    if (team_.rank() == 0) {
      *sums_ = all;
    }
  }

  int number;            ///< Of the problem.
  std::int64_t voxels;   ///< Where its fine voxels begin.
  std::int64_t samples;  ///< And its samples.

 private:
  int tile_;
  int tiles_;
  Batch::Sums* sums_;
  Team team_;
};

}  // namespace unscatter::superres
