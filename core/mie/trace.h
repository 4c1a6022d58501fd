#pragma once

#include "core/mie/ray.h"
#include "core/numerics/atomic.h"
#include "core/timing.h"

namespace unscatter::mie {

/// Of the rays on one pixel. Whole numbers give the same sums in any order.
struct RayTally {
  std::uint64_t rays;
  std::uint64_t azimuths;  ///< In steps of the lattice.
  std::uint64_t rises;
};

/// Rays on a lattice that is even in solid angle. An item is a run of neighbours in a row, which
/// mostly share a pixel, and so are tallied together.
///
/// Each ray has a cell of its own, and a place in it that changes by an irrational share from one
/// row or column to the next. A plain grid would beat against the pixels.
struct TraceRays {
  static constexpr Step kStep = Step::kTraceRays;
  static constexpr int kRun = 128;
  static constexpr unsigned kCellBits = 8;  ///< A cell is 2^8 steps wide and high.
  Train<float> train;
  float first_azimuth;
  float azimuth_step;
  float first_rise;
  float rise_step;
  std::uint32_t runs_in_a_row;
  RayTally* tallies;

  UNSCATTER_INLINE void operator()(std::int64_t item) const {
    constexpr std::uint32_t kGoldenShare = 0x9E3779B9;
    constexpr std::uint32_t kRootOfTwoShare = 0x6A09E667;
    const auto row = static_cast<std::uint32_t>(item / runs_in_a_row);
    const auto first = static_cast<std::uint32_t>(item % runs_in_a_row) * kRun;
    int pixel = -1;
    RayTally tally{};
    for (std::uint32_t column = first; column < first + kRun; ++column) {
      const std::uint32_t azimuth =
          (column << kCellBits) + (row * kGoldenShare >> (32 - kCellBits));
      const std::uint32_t rise =
          (row << kCellBits) + (column * kRootOfTwoShare >> (32 - kCellBits));
      Ray<float> ray = train.launch(first_azimuth + azimuth_step * static_cast<float>(azimuth),
                                    first_rise + rise_step * static_cast<float>(rise));
      const int reached = train.follow(ray) == train.count ? train.screen.pixel(ray) : -1;
      if (reached != pixel) {
        add(pixel, tally);
        pixel = reached;
        tally = {};
      }
      tally = {.rays = tally.rays + 1,
               .azimuths = tally.azimuths + azimuth,
               .rises = tally.rises + rise};
    }
    add(pixel, tally);
  }

  UNSCATTER_INLINE void add(int pixel, const RayTally& tally) const {
    if (pixel >= 0) {
      atomic_add(tallies[pixel].rays, tally.rays);
      atomic_add(tallies[pixel].azimuths, tally.azimuths);
      atomic_add(tallies[pixel].rises, tally.rises);
    }
  }
};

}  // namespace unscatter::mie
