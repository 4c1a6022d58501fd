#pragma once

#include "cli/bench_figures.h"
#include "cli/connection.h"

namespace unscatter::cli {

/// Rays to maps, and frames to radii for `seconds`.
void bench_droplets(const Endpoint& server, double seconds, Figures& figures);

}  // namespace unscatter::cli
