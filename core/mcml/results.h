// From integer tallies to results in MCML's units.
#pragma once

#include <span>

#include "core/mcml/batch.h"

namespace unscatter::mcml {

inline double in_photons(std::uint64_t units) {
  return static_cast<double>(units) / kUnitsPerPhoton;
}

/// From the first kEstimateWords of `words`.
Estimate estimate(std::span<const std::uint64_t> words, std::uint64_t photons);

/// The area of one of the grid's rings, counted from 0.
double ring_area_cm2(const Grid& grid, std::uint64_t ring);

/// `tallies` are the whole batch's, and `last` is the run's last round.
Result result_of(const Batch& batch, std::size_t run, std::span<const std::uint64_t> tallies,
                 const Assignment& last);

}  // namespace unscatter::mcml
