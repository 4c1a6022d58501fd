#include "core/mcml/reviews.h"

#include "core/mcml/photon/photon.h"

namespace unscatter::mcml {
namespace {

constexpr double kMostDraws = 12;

/// The draws of most photons, where those are few: one for each layer that they reach, and one for
/// each of their collisions there. Otherwise it is more than 3.
double shortest_walk(const Slab& slab) {
  constexpr double kOpaque = 5;
  // Some light is trapped under a surface that reflects.
  double draws = slab.index_of(0) > slab.index_above ? 0.5 : 0;
  double absorption = 0;
  for (int i = 0; i < slab.size() && absorption < kOpaque; ++i) {
    const Layer& layer = slab.layers[i];
    draws += 1;
    if (layer.mus_per_cm > 0) {
      draws += std::min((layer.mua_per_cm + layer.mus_per_cm) * layer.thickness_cm,
                        1 + layer.mus_per_cm / layer.mua_per_cm);
    }
    absorption += layer.mua_per_cm * layer.thickness_cm;
  }
  return std::round(draws);
}

/// A photon needs a draw for each layer that it crosses, and should not wait for a second review.
double least_draws(const Slab& slab) {
  return std::clamp(slab.size(), 3, 5);
}

}  // namespace

int draws_per_review(const Run& run, const WeightWindows& windows) {
  if (const double shortest = shortest_walk(slab_of(run)); shortest <= 2) {
    return static_cast<int>(shortest);
  }
  // Often enough that few lanes are idle, and that a packet loses about a third of its weight.
  // Scoring profiles makes a review dearer, and scoring paths twice as dear.
  const double loss = run.profiles.empty() ? 0.15 : 0.22;
  const double draws =
      std::min({1.5 * std::sqrt(windows.steps), loss / windows.absorbed_share, kMostDraws});
  const double stretch = run.details.paths && run.profiles.empty() ? 1.5 : 1;
  return static_cast<int>(std::max(stretch * draws, least_draws(slab_of(run))));
}

int draws_per_plain_review(const Slab& slab) {
  if (shortest_walk(slab) == 1) {
    return 1;
  }
  // The best is about the root of a photon's steps. It leaves the layers after a few times the
  // collisions across them, unless the roulette ends it first.
  double collisions = 1;
  double absorbed = 0;
  for (const Layer& layer : slab.layers) {
    if (!layer.clear()) {
      const double extinction = layer.mua_per_cm + layer.mus_per_cm;
      const double depth_cm = std::min(layer.thickness_cm, 100 / extinction);
      collisions += depth_cm * extinction;
      absorbed += depth_cm * layer.mua_per_cm;
    }
  }
  const double steps = collisions * std::min(4.0, -std::log(kMcmlRoulette.threshold) / absorbed);
  return static_cast<int>(
      std::clamp(std::ceil(std::sqrt(steps)), slab.size() < 3 ? 2 : least_draws(slab), kMostDraws));
}

}  // namespace unscatter::mcml
