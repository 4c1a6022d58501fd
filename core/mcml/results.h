// From integer tallies to results in MCML's units.
#pragma once

#include <span>

#include "core/mcml/batch.h"
#include "core/mcml/quantities.h"

namespace unscatter::mcml {

/// The area of one of the grid's rings, counted from 0.
double ring_area_cm2(const Grid& grid, std::uint64_t ring);

/// `tallies` are the whole batch's, and `last` is the run's last round.
Result result_of(const Batch& batch, std::size_t run, std::span<const std::uint64_t> tallies,
                 const Assignment& last);

}  // namespace unscatter::mcml
