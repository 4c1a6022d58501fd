// Where control variates serve a run's totals.
#pragma once

#include "core/mcml/plan.h"

namespace unscatter::mcml {

/// False if the totals must be tallied plainly.
bool can_control(const Run& run, const RunFacts& facts);

/// Settles how the totals of such a run are scored, once it is known which fibres are pursued.
void add_controls(const Run& run, std::span<const LayerPhase> phases, Plan& plan);

/// Of the tables that this adds.
std::uint64_t most_control_bytes(const Run& run);

}  // namespace unscatter::mcml
