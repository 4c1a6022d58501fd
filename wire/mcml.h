// Monte Carlo runs as files hold them, to and from the wire.
#pragma once

#include "core/mcml/run.h"
#include "unscatter/v1/monte_carlo.pb.h"

namespace unscatter::cli {

v1::Run to_wire(const mcml::Run& run);
mcml::Result from_wire(const v1::RunResult& result);

}  // namespace unscatter::cli
