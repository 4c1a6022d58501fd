#pragma once

#include "cli/bench/figures.h"
#include "cli/common/connection.h"

namespace unscatter::cli {

/// Monte Carlo's speed, alone and beside a camera. Each measurement takes about `seconds`.
void bench_mcml(const Endpoint& server, double seconds, Figures& figures);

/// The totals of five-layer skin.
v1::SimulateRequest skin_walk_request(double photons);

}  // namespace unscatter::cli
