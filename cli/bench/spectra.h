#pragma once

#include "cli/bench/figures.h"
#include "cli/common/connection.h"

namespace unscatter::cli {

/// Spectra, fits and inverse Monte Carlo through gRPC. Each measurement takes about `seconds`.
void bench_spectra(const Endpoint& server, double seconds, Figures& figures);

/// The default fit of so many spectra of light and dark skin, with noise.
v1::FitRequest noisy_fit_request(const client::Client& client, std::size_t count);

}  // namespace unscatter::cli
