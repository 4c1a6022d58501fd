// The passes that solve a batch. An item is a tile of an image, unless it is said to be an image.
#pragma once

#include "core/device/pass.h"
#include "core/superres/batch.h"

namespace unscatter::superres {

/// The image's gradient at a fine voxel, by forward differences, which are 0 at the grid's end.
template <class Loops>
struct Gradient {
  UNSCATTER_INLINE Gradient(const Grid& grid, const float* voxel, Triple<int> at) {
    UNSCATTER_UNROLL
    for (int axis = 0; axis < Loops::kAxes; ++axis) {
      along[axis] = voxel[at[axis] + 1 < grid.fine[axis] ? stride(grid, axis) : 0] - *voxel;
      squared += along[axis] * along[axis];
    }
  }

  UNSCATTER_INLINE static int stride(const Grid& grid, int axis) {
    return (axis > 0 ? grid.fine[0] : 1) * (axis > 1 ? grid.fine[1] : 1);
  }

  /// The penalty's derivative by `squared`: the weight of the quadratic that majorises it.
  [[nodiscard]] UNSCATTER_INLINE float stiffness(const Regularisation& regularisation) const {
    return 1 / sqrt(1 + squared * regularisation.edge_sharpness);
  }

  Triple<float> along{};
  float squared = 0;
};

/// Starts from nothing, with the frames' mean as a whole first step.
struct Begin {
  static constexpr const char* kName = "resolve_ends";
  static constexpr int kTeam = Batch::kTileThreads;
  Batch batch;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    const Tile tile(batch, item, team);
    const Problem problem = batch.problems[tile.number];
    const Grid& grid = batch.grid;
    tile.for_each(grid.fine_count(), [&](int i) {
      // The margin starts as the border does, and the rim of a hole as what is around it.
      Triple<int> at = place_of(i, grid.fine);
      for (int axis = 0; axis < 3; ++axis) {
        at[axis] = std::min(std::max(at[axis], grid.margin[axis]),
                            grid.fine[axis] - 1 - grid.margin[axis]);
      }
      float mean = kNaN;
      for (int reach = 0; reach < 4 && std::isnan(mean); reach = 2 * reach + 1) {
        mean = batch.mean_near(problem, at, reach);
      }
      batch.direction[tile.voxels + i] = std::isnan(mean) ? 0 : mean;
      batch.image[tile.voxels + i] = batch.gradient[tile.voxels + i] = 0;
    });
    tile.for_each(batch.sample_count(), [&](int i) {
      const int frame = i / grid.coarse_count();
      const Triple<int> at = place_of(i % grid.coarse_count(), grid.coarse);
      const Triple<int> by = batch.imagings[problem.first_frame + frame].whole_shift;
      const float value =
          batch.value(problem, frame, {at[0] - by[0], at[1] - by[1], at[2] - by[2]});
      batch.changes[tile.samples + i] = value;
      batch.residuals[tile.samples + i] = std::isnan(value) ? 0 : value;
    });
    tile.for_each(1, [&](int /*i*/) { batch.searches[tile.number] = {.step = 1}; });
  }
};

/// Applies the frames' operators to the direction, and sums the objective's derivative along it and
/// an upper bound on its second derivative.
template <class Loops>
struct Project {
  static constexpr const char* kName = "project";
  static constexpr int kTeam = Batch::kTileThreads;
  Batch batch;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    const Tile tile(batch, item, team);
    const Problem problem = batch.problems[tile.number];
    const Grid& grid = batch.grid;
    const float* direction = batch.direction + tile.voxels;
    float slope = 0;
    float curvature = 0;
    tile.for_each(grid.fine_count(), [&](int i) {
      slope += batch.gradient[tile.voxels + i] * direction[i];
      const Triple<int> at = place_of(i, grid.fine);
      curvature += Gradient<Loops>(grid, batch.image + tile.voxels + i, at)
                       .stiffness(problem.regularisation) *
                   Gradient<Loops>(grid, direction + i, at).squared;
    });
    curvature *= problem.regularisation.prior_weight;
    for (int frame = 0; frame < batch.window; ++frame) {
      const Imaging& imaging = batch.imagings[problem.first_frame + frame];
      const std::int64_t first = tile.samples + frame * grid.coarse_count();
      tile.for_each(grid.coarse_count(), [&](int i) {
        const float seen =
            imaging.template observe<Loops>(grid, direction, place_of(i, grid.coarse));
        const bool is_known = !std::isnan(batch.changes[first + i]);
        batch.changes[first + i] = is_known ? seen : kNaN;
        curvature += is_known ? seen * seen : 0;
      });
    }
    tile.keep({slope, curvature, 0});
  }
};

/// The sums over an image's tiles.
template <class Team>
UNSCATTER_INLINE Triple<double> sums_of(const Batch& batch, std::int64_t image, Team team) {
  Triple<double> sums{};
  for (int tile = team.rank(); tile < batch.tiles(); tile += team.size()) {
    UNSCATTER_UNROLL
    for (int i = 0; i < 3; ++i) {
      sums[i] += batch.sums[image * batch.tiles() + tile][i];
    }
  }
  return team.total(sums);
}

/// A majorise-minimise line search: it goes to the minimum of a parabola that lies above the
/// objective, so the objective cannot rise. An item is an image.
struct ChooseStep {
  static constexpr const char* kName = "descend";
  static constexpr int kTeam = 32;
  Batch batch;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    // A smaller gain could be lost to float's rounding.
    constexpr double kLeastGain = 2e-6;
    const auto [slope, curvature, unused] = sums_of(batch, item, team);
    if (Search& search = batch.searches[item]; team.rank() == 0) {
      const bool gains = curvature > 0 && slope * slope > kLeastGain * search.objective * curvature;
      search.step = gains ? static_cast<float>(-slope / curvature) : 0;
    }
  }
};

struct TakeStep {
  static constexpr const char* kName = "descend";
  static constexpr int kTeam = Batch::kTileThreads;
  Batch batch;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    const Tile tile(batch, item, team);
    const float step = batch.searches[tile.number].step;
    tile.for_each(batch.grid.fine_count(), [&](int i) {
      batch.image[tile.voxels + i] += step * batch.direction[tile.voxels + i];
    });
    tile.for_each(batch.sample_count(), [&](int i) {
      const float change = batch.changes[tile.samples + i];
      batch.residuals[tile.samples + i] -= std::isnan(change) ? 0 : step * change;
    });
  }
};

/// Finds the gradient, and sums its square, its product with the last one, and the objective.
template <class Loops>
struct Differentiate {
  static constexpr const char* kName = "back_project";
  static constexpr int kTeam = Batch::kTileThreads;
  Batch batch;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    const Tile tile(batch, item, team);
    const Problem problem = batch.problems[tile.number];
    const Grid& grid = batch.grid;
    const float* residuals = batch.residuals + tile.samples;
    const Triple<int> patches{grid.fine[0] / Loops::kPatch, grid.fine[1] / Loops::kPatch,
                              grid.fine[2]};
    float squares = 0;
    float products = 0;
    float objective = 0;
    // Frame by frame, this also brings the tile's own samples into the cache.
    tile.for_each(grid.coarse_count(), [&](int i) {
      for (int frame = 0; frame < batch.window; ++frame) {
        const float residual = residuals[frame * grid.coarse_count() + i];
        objective += residual * residual;
      }
    });
    tile.for_each(patches[0] * patches[1] * patches[2], [&](int patch) {
      const Triple<int> place = place_of(patch, patches);
      const Triple<int> first{Loops::kPatch * place[0], Loops::kPatch * place[1], place[2]};
      Patch<Loops> before{};
      Patch<Loops> descents{};
      for_each_voxel(first, [&](int down, int right, Triple<int> at) {
        const std::int64_t i = tile.voxels + index_of(at, grid.fine);
        before[down][right] = batch.gradient[i];
        descents[down][right] =
            prior_descent(problem.regularisation, batch.image + i, at, objective);
      });
      for (int frame = 0; frame < batch.window; ++frame) {
        batch.imagings[problem.first_frame + frame].template spread<Loops>(
            grid, residuals + frame * grid.coarse_count(), first, descents);
      }
      for_each_voxel(first, [&](int down, int right, Triple<int> at) {
        const float gradient = -descents[down][right];
        squares += gradient * gradient;
        products += gradient * before[down][right];
        batch.gradient[tile.voxels + index_of(at, grid.fine)] = gradient;
      });
    });
    tile.keep({squares, products, objective});
  }

  template <class Visit>
  UNSCATTER_INLINE static void for_each_voxel(Triple<int> first, Visit visit) {
    UNSCATTER_UNROLL
    for (int i = 0; i < Loops::kPatch * Loops::kPatch; ++i) {
      const int down = i / Loops::kPatch;
      const int right = i % Loops::kPatch;
      visit(down, right, Triple<int>{first[0] + right, first[1] + down, first[2]});
    }
  }

  /// Also adds the voxel's penalty to `objective`.
  UNSCATTER_INLINE float prior_descent(const Regularisation& regularisation, const float* voxel,
                                       Triple<int> at, float& objective) const {
    const Gradient<Loops> own(batch.grid, voxel, at);
    const float stiffness = own.stiffness(regularisation);
    objective += regularisation.prior_weight * 2 * own.squared * stiffness / (1 + stiffness);
    return regularisation.prior_weight * (stiffness * (own.along[0] + own.along[1] + own.along[2]) -
                                          pull_from_before(regularisation, voxel, at));
  }

  /// A voxel also enters the forward differences of the voxels before it.
  [[nodiscard]] UNSCATTER_INLINE float pull_from_before(const Regularisation& regularisation,
                                                        const float* voxel, Triple<int> at) const {
    float pull = 0;
    UNSCATTER_UNROLL
    for (int axis = 0; axis < Loops::kAxes; ++axis) {
      if (at[axis] > 0) {
        Triple<int> before = at;
        --before[axis];
        const Gradient<Loops> slope(batch.grid, voxel - Gradient<Loops>::stride(batch.grid, axis),
                                    before);
        pull += slope.stiffness(regularisation) * slope.along[axis];
      }
    }
    return pull;
  }
};

/// By Polak-Ribiere, which is linear CG for the quadratic prior. An item is an image.
struct ChooseDirection {
  static constexpr const char* kName = "descend";
  static constexpr int kTeam = 32;
  Batch batch;
  double* objectives;  ///< For each image.

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    const auto [squares, products, objective] = sums_of(batch, item, team);
    if (Search& search = batch.searches[item]; team.rank() == 0) {
      const double before = search.gradient_squared;
      search = {
          .kept = before > 0 ? static_cast<float>(max((squares - products) / before, 0.0)) : 0,
          .gradient_squared = squares,
          .objective = objective};
      objectives[item] = objective;
    }
  }
};

struct Turn {
  static constexpr const char* kName = "descend";
  static constexpr int kTeam = Batch::kTileThreads;
  Batch batch;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    const Tile tile(batch, item, team);
    const float kept = batch.searches[tile.number].kept;
    tile.for_each(batch.grid.fine_count(), [&](int i) {
      float& direction = batch.direction[tile.voxels + i];
      direction = kept * direction - batch.gradient[tile.voxels + i];
    });
  }
};

/// Cuts the margin off, and gives the values their units back. A voxel that no frame has is NaN.
struct Finish {
  static constexpr const char* kName = "resolve_ends";
  static constexpr int kTeam = Batch::kTileThreads;
  Batch batch;
  float* out;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    const Tile tile(batch, item, team);
    const Problem problem = batch.problems[tile.number];
    const Grid& grid = batch.grid;
    tile.for_each(grid.kept_count(), [&](int i) {
      const Triple<int> kept = place_of(i, grid.kept());
      const Triple<int> at{kept[0] + grid.margin[0], kept[1] + grid.margin[1],
                           kept[2] + grid.margin[2]};
      const float value = batch.image[tile.voxels + index_of(at, grid.fine)];
      out[std::int64_t{tile.number} * grid.kept_count() + i] =
          std::isnan(batch.mean_near(problem, at, 0))
              ? kNaN
              : problem.gain *
                    (problem.regularisation.offset + problem.regularisation.unit * value);
    });
  }
};

using Passes =
    PassList<Begin, Project<AnyLoops>, Project<UsualLoops>, Differentiate<AnyLoops>,
             Differentiate<UsualLoops>, ChooseStep, TakeStep, ChooseDirection, Turn, Finish>;

}  // namespace unscatter::superres
