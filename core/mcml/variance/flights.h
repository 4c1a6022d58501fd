// Where absorption is better reckoned along flights than at collisions. Neither way has a bias.
#pragma once

#include <vector>

#include "core/mcml/photon/layers.h"

namespace unscatter::mcml {

/// True if a good part of the absorption is in layers that a packet crosses with few collisions,
/// whose number is noisy.
bool absorbs_in_thin_layers(const Slab& slab);

/// The layers in which a packet should collide only to scatter, and fade by Beer and Lambert's law
/// as it flies. Then every packet takes its share through a dark layer, where otherwise a few take
/// it all. But fewer are scattered there, so most of the light that goes back must be turned
/// elsewhere.
std::vector<int> fading_layers(const Slab& slab, Place source);

}  // namespace unscatter::mcml
