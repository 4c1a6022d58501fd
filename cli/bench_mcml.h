#pragma once

#include "cli/bench_figures.h"

namespace unscatter::cli {

/// Monte Carlo's speed, alone and beside a camera. Each measurement takes about `seconds`.
void bench_mcml(const std::string& address, double seconds, Figures& figures);

}  // namespace unscatter::cli
