#pragma once

#include "cli/bench_figures.h"

namespace unscatter::cli {

/// Spectra, fits and inverse Monte Carlo through gRPC. Each measurement takes about `seconds`.
void bench_spectra(const std::string& address, double seconds, Figures& figures);

}  // namespace unscatter::cli
