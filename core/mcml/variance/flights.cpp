#include "core/mcml/variance/flights.h"

#include <cmath>

namespace unscatter::mcml {
namespace {

double absorbed_share(const Layer& layer) {
  return layer.mua_per_cm / (layer.mua_per_cm + layer.mus_per_cm);
}

/// Otherwise it lets most packets through as it is, or takes their weight in small steps.
bool is_worth_fading(const Layer& layer) {
  return layer.mua_per_cm * layer.thickness_cm > 0.2 && absorbed_share(layer) > 0.25;
}

}  // namespace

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

std::vector<int> fading_layers(const Slab& slab, Place source) {
  std::vector<int> fading;
  for (int i = 0; i < source.layer; ++i) {
    if (is_worth_fading(slab.layers[i])) {
      fading.push_back(i);
    }
  }
  // In proportion to the light that comes back after scattering once.
  double from_above = 0;
  double returning = 1;
  for (int i = source.layer; i < slab.size() && std::isfinite(slab.layers[i].thickness_cm); ++i) {
    Layer layer = slab.layers[i];
    layer.thickness_cm -= i == source.layer ? source.depth_cm : 0;
    const double down_and_up = 2 * layer.mua_per_cm * layer.thickness_cm;
    const double from_here =
        returning * layer.reduced_scattering() * layer.thickness_cm * mean_decay(down_and_up);
    // That share of its collisions would go, which makes the light from here noisier.
    if (is_worth_fading(layer) && from_above > 2 * absorbed_share(layer) * from_here) {
      fading.push_back(i);
    } else {
      from_above += from_here;
    }
    returning *= std::exp(-down_and_up);
  }
  return fading;
}

}  // namespace unscatter::mcml
