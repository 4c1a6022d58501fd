#pragma once

#include "cli/bench/figures.h"
#include "formats/text/files.h"
#include "unscatter/client.h"

namespace unscatter::cli {

/// The tables of docs/accuracy.md: on `people` synthetic skins of each tone, and on the measured
/// spectra in `data` unless that is empty.
void bench_accuracy(const client::Client& client, int people, const formats::Path& data,
                    Figures& figures);

}  // namespace unscatter::cli
