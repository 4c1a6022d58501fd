// The roulette that a pilot chooses for the rest of its run.
#pragma once

#include "core/mcml/batch.h"

namespace unscatter::mcml {

/// The highest threshold that raises the variance per photon of the diffuse reflectance by at most
/// 10%. No fixed threshold could promise that: under a dark layer, most light comes back with
/// little weight. It is then lowered as far as the transmittance, the fibres and the profiles' far
/// ends need. The pilot must have had MCML's roulette. `number` is the run's place in the batch,
/// and `tallies` are its own.
Roulette roulette_after(const Assignment& pilot, const Batch& batch, std::size_t number,
                        std::span<const std::uint64_t> tallies);

}  // namespace unscatter::mcml
