// From integer tallies to results in MCML's units.
#pragma once

#include <span>

#include "core/mcml/batch.h"

namespace unscatter::mcml {

/// `tallies` are the whole batch's, and `last` is the run's last round.
Result result_of(const Batch& batch, std::size_t run, std::span<const std::uint64_t> tallies,
                 const Assignment& last);

}  // namespace unscatter::mcml
