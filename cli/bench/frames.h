#pragma once

#include "cli/bench/figures.h"
#include "cli/common/connection.h"

namespace unscatter::cli {

/// Whole frames through gRPC: a mosaic's and a cube's, and a line camera beside each.
void bench_skin_frames(const Endpoint& server, double seconds, Figures& figures);

}  // namespace unscatter::cli
