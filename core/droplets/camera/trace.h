#pragma once

#include "core/device/pass.h"
#include "core/droplets/camera/ray.h"
#include "core/numerics/atomic.h"

namespace unscatter::droplets {

/// Sums over the rays on one pixel. They are integers, so the order of adding does not matter.
struct RayTally {
  std::uint64_t rays;
  std::uint64_t azimuths;  ///< In steps of the lattice.
  std::uint64_t rises;
};

/// Rays on a lattice that is uniform in solid angle. An item is a run of neighbours in a row, which
/// mostly share a pixel, and so are tallied together.
///
/// Sampling is stratified: each ray has a cell, and an offset in it that advances by an irrational
/// fraction with each row or column. A regular grid would alias against the pixels.
struct TraceRays {
  static constexpr const char* kName = "trace_rays";
  static constexpr int kRun = 128;
  static constexpr unsigned kCellBits = 8;  ///< A cell is 2^8 steps wide and high.

  struct Steps {
    std::uint32_t azimuth;
    std::uint32_t rise;
  };

  struct Run {
    std::uint32_t row;
    std::uint32_t first_column;

    [[nodiscard]] UNSCATTER_INLINE Steps steps(int ray) const {
      constexpr std::uint32_t kGoldenShare = 0x9E3779B9;
      constexpr std::uint32_t kRootOfTwoShare = 0x6A09E667;
      const std::uint32_t column = first_column + ray;
      return {.azimuth = (column << kCellBits) + (row * kGoldenShare >> (32 - kCellBits)),
              .rise = (row << kCellBits) + (column * kRootOfTwoShare >> (32 - kCellBits))};
    }
  };

  OpticalTrain<float> train;
  float first_azimuth;
  float azimuth_step;
  float first_rise;
  float rise_step;
  std::uint32_t runs_in_a_row;
  RayTally* tallies;

  [[nodiscard]] UNSCATTER_INLINE Run run(std::int64_t item) const {
    return {.row = static_cast<std::uint32_t>(item / runs_in_a_row),
            .first_column = static_cast<std::uint32_t>(item % runs_in_a_row) * kRun};
  }

  [[nodiscard]] UNSCATTER_INLINE Ray<float> launch(Steps steps) const {
    return train.launch(first_azimuth + azimuth_step * static_cast<float>(steps.azimuth),
                        first_rise + rise_step * static_cast<float>(steps.rise));
  }

  /// Tallies a run, given the pixel of each of its rays or -1.
  template <class PixelOf>
  UNSCATTER_INLINE void tally(Run rays, PixelOf pixel_of) const {
    int pixel = -1;
    RayTally sum{};
    for (int i = 0; i < kRun; ++i) {
      if (const int reached = pixel_of(i); reached != pixel) {
        add(pixel, sum);
        pixel = reached;
        sum = {};
      }
      const Steps steps = rays.steps(i);
      sum = {.rays = sum.rays + 1,
             .azimuths = sum.azimuths + steps.azimuth,
             .rises = sum.rises + steps.rise};
    }
    add(pixel, sum);
  }

  UNSCATTER_INLINE void add(int pixel, const RayTally& sum) const {
    if (pixel >= 0) {
      atomic_add(tallies[pixel].rays, sum.rays);
      atomic_add(tallies[pixel].azimuths, sum.azimuths);
      atomic_add(tallies[pixel].rises, sum.rises);
    }
  }

  UNSCATTER_INLINE void operator()(std::int64_t item) const {
    const Run rays = run(item);
    tally(rays, [&](int i) {
      Ray<float> ray = launch(rays.steps(i));
      return train.follow(ray) == train.count ? train.screen.pixel(ray) : -1;
    });
  }
};

}  // namespace unscatter::droplets
