// The panels of a Monte Carlo figure for the outputs that only some runs have.
#pragma once

#include <functional>

#include "core/mcml/run.h"
#include "figures/canvas.h"

namespace unscatter::figures {

using Panel = std::function<void(Canvas&, const Box&)>;

/// They refer to both arguments.
std::vector<Panel> further_panels(const mcml::Run& run, const mcml::Result& result);

}  // namespace unscatter::figures
