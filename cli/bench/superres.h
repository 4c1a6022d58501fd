#pragma once

#include "cli/bench/figures.h"
#include "cli/common/connection.h"

namespace unscatter::cli {

/// An fMRI series of 310 volumes, or on a CPU of 8. It does not heed `seconds`.
void bench_superres(const Endpoint& server, double seconds, Figures& figures);

}  // namespace unscatter::cli
