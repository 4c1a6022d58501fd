#include "core/mcml/reviews.h"

#include <algorithm>
#include <cmath>

#include "core/mcml/photon/random.h"

namespace unscatter::mcml {
namespace {

constexpr double kMostDraws = 12;

/// Of a packet that goes straight down from the source: a draw for each layer that it leaves, and
/// those for its collisions there.
double usual_draws(const Run& run) {
  // The few packets that walk for longer than this say nothing about when the others end.
  constexpr double kMostCollisions = 60;
  // How often the weight falls by e before the roulette ends the packet.
  const double falls = run.mcml_roulette || !run.profiles.empty() ? 9 : 4;
  const int first = run.beam.start_in(slab_of(run)).layer;
  double draws = 0;
  double left = 1;
  for (const Layer& layer : std::span(run.layers).subspan(first)) {
    if (layer.mus_per_cm > 0) {
      // Faces that reflect keep packets in for longer.
      const double detour = layer.refractive_index > run.index_above ? 1.5 : 1;
      const double across = detour * (layer.mua_per_cm + layer.mus_per_cm) * layer.thickness_cm;
      const double spent = falls / std::log1p(layer.mua_per_cm / layer.mus_per_cm);
      draws += left * std::min({across, spent, kMostCollisions}) / kStepsPerDraw;
    }
    left *= layer.mua_per_cm > 0 ? std::exp(-layer.mua_per_cm * layer.thickness_cm) : 1;
    draws += left;
  }
  return draws;
}

}  // namespace

int draws_per_review(const Run& run, double absorbed_share) {
  // The reviews' cost and the lanes' idleness are equal at a multiple of the root of a walk's
  // length. The numbers are fitted to timings of random media on a GPU.
  double draws = 2.25 * std::sqrt(std::max(usual_draws(run) - 0.65, 0.0));
  if (run.profiles.empty()) {
    // A long walk should not stray far from its windows, nor lose over a third of its weight.
    draws = std::min(draws, std::max(0.15 / absorbed_share, 8.0));
  }
  // Scoring paths makes a review twice as dear.
  const double stretch = run.details.paths && run.profiles.empty() ? 1.5 : 1;
  return static_cast<int>(std::round(stretch * std::clamp(draws, 1.0, kMostDraws)));
}

}  // namespace unscatter::mcml
