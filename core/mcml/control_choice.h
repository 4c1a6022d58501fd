// Where control variates serve a run's totals.
#pragma once

#include "core/mcml/plan.h"
#include "core/mcml/variance/control_variates.h"

namespace unscatter::mcml {

/// None where they would cost more than they gain, or give an error that is not honest.
std::optional<ControlVariates> controls_for(const Run& run, std::span<const LayerPhase> phases,
                                            const RunFacts& facts);

/// Settles how the totals are scored, once the plan has its weight windows.
void add_controls(const Run& run, std::optional<ControlVariates> controls, Plan& plan);

/// Of the tables that this adds.
std::uint64_t most_control_bytes(const Run& run);

}  // namespace unscatter::mcml
