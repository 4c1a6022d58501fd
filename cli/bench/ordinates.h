#pragma once

#include "cli/bench/figures.h"
#include "cli/common/connection.h"

namespace unscatter::cli {

/// Spheres whose answers are known, at full size, and a sweep's speed alone and beside a camera.
/// Only the camera heeds `seconds`.
void bench_ordinates(const Endpoint& server, double seconds, Figures& figures);

}  // namespace unscatter::cli
