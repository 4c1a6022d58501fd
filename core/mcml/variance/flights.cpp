#include "core/mcml/variance/flights.h"

#include <cmath>

namespace unscatter::mcml {

bool absorbs_in_thin_layers(const Slab& slab) {
  constexpr double kFewCollisions = 2;
  double thin = 0;
  for (const Layer& layer : slab.layers) {
    if ((layer.mua_per_cm + layer.mus_per_cm) * layer.thickness_cm < kFewCollisions) {
      thin += layer.mua_per_cm * layer.thickness_cm;
    }
  }
  return thin > 0.2 * slab.absorption_depth();
}

std::vector<int> fading_layers(const Slab& slab) {
  // With less, a layer lets most packets through as it is.
  constexpr double kLeastShare = 0.25;
  constexpr double kLeastDepth = 0.2;
  std::vector<int> fading;
  // In proportion to the light that comes back after scattering once.
  double from_above = 0;
  double returning = 1;
  for (int i = 0; i < slab.size() && std::isfinite(slab.layers[i].thickness_cm); ++i) {
    const Layer& layer = slab.layers[i];
    const double depth = layer.mua_per_cm * layer.thickness_cm;
    const double share = depth > 0 ? layer.mua_per_cm / (layer.mua_per_cm + layer.mus_per_cm) : 0;
    const double from_here =
        returning * layer.reduced_scattering() * layer.thickness_cm * mean_decay(2 * depth);
    // That share of its collisions would go, which makes the light from here noisier.
    if (share > kLeastShare && depth > kLeastDepth && from_above > 2 * share * from_here) {
      fading.push_back(i);
    } else {
      from_above += from_here;
    }
    returning *= std::exp(-2 * depth);
  }
  return fading;
}

}  // namespace unscatter::mcml
