// What a run's first photons decide for the rest. `number` is its place in the batch, and `tallies`
// are its own.
#pragma once

#include "core/mcml/batch.h"

namespace unscatter::mcml {

/// The highest threshold that raises the variance per photon of the diffuse reflectance by at most
/// 10%. No fixed threshold could promise that: under a dark layer, most light comes back with
/// little weight. It is then lowered as far as the transmittance, the fibres and the profiles' far
/// ends need. The pilot must have had MCML's roulette.
Roulette roulette_after(const Assignment& pilot, const Batch& batch, std::size_t number,
                        std::span<const std::uint64_t> tallies);

/// The regression of each total on the gap in the balance. The shares are kept from 0 to 1, so a
/// pilot that misjudges leaves a total no noisier than it is by itself or as the others' remainder.
PerTotal gap_shares_after(const Assignment& pilot, const Batch& batch, std::size_t number,
                          std::span<const std::uint64_t> tallies);

}  // namespace unscatter::mcml
