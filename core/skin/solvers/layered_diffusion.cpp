// In each layer the fluence f and the downward flux j obey
//
//     j' + mua f = mus* E,    f' / 3 + (mua + mus') j = g* mus* E,    E' = -(mua + mus*) E,
//
// where E is the beam and a star marks the source's own scattering. Everything below a plane then
// answers with j = conductance f + feed E, and that relation is carried up from the bottom.
#include "core/skin/solvers/layered_diffusion.h"

#include <algorithm>
#include <cmath>

namespace unscatter::skin {
namespace {

struct Answer {
  double conductance = 0;
  double feed = 0;
};

/// The answer at the top of `layer`, given that at its bottom.
Answer carry_up(const mcml::Layer& layer, DiffusionSource source, Answer below) {
  const double g = layer.anisotropy;
  const bool eddington = source == DiffusionSource::kDeltaEddington;
  const double absorption = std::max(layer.mua_per_cm, 1e-9);
  const double transport = absorption + layer.mus_per_cm * (1 - g);
  const double scattering = layer.mus_per_cm * (eddington ? 1 - g * g : 1 - g);
  const double lean = eddington ? g / (1 + g) : 0;
  const double fading = absorption + scattering;
  double decay = std::sqrt(3 * absorption * transport);
  // Where the two rates meet, the terms below cancel. A nudge costs seven digits either way.
  decay = std::abs(decay / fading - 1) < 1e-7 ? fading * (1 + 1e-7) : decay;

  // The part that follows the beam.
  const double fluence =
      3 * scattering * (transport + lean * fading) / (decay * decay - fading * fading);
  const double flux = (lean * scattering + fading * fluence / 3) / transport;

  // The rest is a exp(-decay x) + b exp(-decay (thickness - x)), and the bottom gives b from a.
  const double own = decay / (3 * transport);
  const double across = std::exp(-decay * layer.thickness_cm);
  const double echo = across * across * (own - below.conductance) / (own + below.conductance);
  const double returned = across * std::exp(-fading * layer.thickness_cm) *
                          (flux - below.conductance * fluence - below.feed) /
                          (own + below.conductance);
  const double conductance = own * (1 - echo) / (1 + echo);
  return {.conductance = conductance,
          .feed = flux - own * returned - conductance * (fluence + returned)};
}

}  // namespace

double diffuse_flux(std::span<const mcml::Layer> layers, double boundary, DiffusionSource source) {
  Answer answer;
  for (std::size_t i = layers.size(); i-- > 0;) {
    answer = carry_up(layers[i], source, answer);
  }
  return -boundary * answer.feed / (boundary + answer.conductance);
}

}  // namespace unscatter::skin
