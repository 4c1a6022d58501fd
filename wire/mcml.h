// Monte Carlo runs and their results, to and from the wire.
#pragma once

#include "core/mcml/run.h"
#include "unscatter/v1/monte_carlo.pb.h"

namespace unscatter::wire {

/// `place` is the run's in its request. A run with a target gets at most `max_photons`.
v1::Run with_defaults(v1::Run run, std::uint32_t place, std::uint64_t max_photons);

/// `run` has its defaults. Throws InvalidInput for what core's type cannot hold.
mcml::Run from_wire(const v1::Run& run);
v1::Run to_wire(const mcml::Run& run);

/// All but `message.run`.
void fill(v1::RunResult& message, const mcml::Run& run, const mcml::Result& result);
mcml::Result from_wire(const v1::RunResult& result);

}  // namespace unscatter::wire
