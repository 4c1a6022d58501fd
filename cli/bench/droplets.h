#pragma once

#include "cli/bench/figures.h"
#include "cli/common/connection.h"

namespace unscatter::cli {

/// Rays to maps, and frames to radii for `seconds`.
void bench_droplets(const Endpoint& server, double seconds, Figures& figures);

}  // namespace unscatter::cli
