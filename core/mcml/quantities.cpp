#include "core/mcml/quantities.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

namespace unscatter::mcml {
namespace {

/// How light falls along a way through the layers, as exponents.
struct Loss {
  double absorption = 0;  ///< Of the mean weight along the straight way, which no way can better.
  double diffusion = 0;   ///< At half of diffusion theory's rate, which holds where that fails.
  double lucky = 0;       ///< Of a packet on the straight way that has unusually few collisions.
};

constexpr Loss kTotalLoss{HUGE_VAL, HUGE_VAL, HUGE_VAL};

template <class Join>
Loss joined(const Loss& a, const Loss& b, Join join) {
  return {join(a.absorption, b.absorption), join(a.diffusion, b.diffusion), join(a.lucky, b.lucky)};
}

Loss loss_over(const Layer& layer, double length_cm) {
  if (layer.mua_per_cm == 0) {
    return {};
  }
  const double transport = layer.mua_per_cm + layer.mus_per_cm * (1 - layer.anisotropy);
  const double rate = std::min(std::sqrt(3 * layer.mua_per_cm * transport), transport);
  const double absorption = layer.mua_per_cm * length_cm;
  const double collisions = absorption + layer.mus_per_cm * length_cm;
  const double fewest = std::max(collisions - 3 * std::sqrt(collisions), 0.0);
  // Without scattering a packet arrives whole, or not at all.
  const double each = layer.mus_per_cm > 0 ? std::log1p(layer.mua_per_cm / layer.mus_per_cm) : 0;
  return {.absorption = absorption,
          .diffusion = rate / 2 * length_cm,
          .lucky = std::min(absorption, fewest * each)};
}

/// Straight from the source to a surface.
Loss loss_across(const Run& run, bool below) {
  const Place start = run.beam.start_in(slab_of(run));
  Loss sum;
  for (int i = start.layer; i >= 0 && i < std::ssize(run.layers); i += below ? 1 : -1) {
    const Layer& layer = run.layers[i];
    const double within = below ? layer.thickness_cm - start.depth_cm : start.depth_cm;
    const double length = i == start.layer ? within : layer.thickness_cm;
    sum = joined(sum, std::isinf(length) ? kTotalLoss : loss_over(layer, length), std::plus());
  }
  return sum;
}

/// Down to the first place that can turn light back, other than as specular reflection, and up
/// again.
Loss loss_on_return(const Run& run) {
  if (run.beam.depth_cm) {
    return loss_across(run, false);
  }
  double absorption = 0;
  for (std::size_t i = 0; i < run.layers.size(); ++i) {
    const Layer& layer = run.layers[i];
    if (layer.mus_per_cm > 0) {
      return {.absorption = absorption};
    }
    absorption += loss_over(layer, 2 * layer.thickness_cm).absorption;
    const double next = slab_of(run).index_of(static_cast<int>(i) + 1);
    if (next != layer.refractive_index && (i > 0 || !layer.clear())) {
      return {.absorption = absorption};
    }
  }
  return kTotalLoss;
}

Quantity bounded(TargetResult kind, std::size_t word, Loss loss, double share = 1) {
  // Diffuse light can stand a few times higher than the plain exponential.
  constexpr double kBuildUp = 10;
  const double weight = std::exp(-loss.absorption);
  return {.kind = kind,
          .word = word,
          .largest_share = share,
          .largest_weight = std::exp(-loss.lucky),
          .largest_value = share * std::min(weight, kBuildUp * std::exp(-loss.diffusion))};
}

Quantity quantity_of(const Run& run, std::size_t number) {
  const Fibre& fibre = run.fibres[number];
  const double gap_cm = std::max(fibre.distance_cm - fibre.radius_cm - run.beam.reach_cm(), 0.0);
  Loss aside = kTotalLoss;
  for (const Layer& layer : run.layers) {
    aside = joined(aside, loss_over(layer, gap_cm), std::ranges::min);
  }
  const Loss down = loss_across(run, fibre.below);
  return bounded(TargetResult::kFibres, kFirstFibre + (Scores::kWords * number),
                 joined(aside, down, std::ranges::max),
                 fibre.radius_cm < fibre.distance_cm && !run.beam.is_oblique()
                     ? std::asin(fibre.radius_cm / fibre.distance_cm) / std::numbers::pi
                     : 1);
}

}  // namespace

bool Quantity::is_out_of_reach(const Run& run) const {
  if (run.aims_at(kind) && run.target_is_relative) {
    return largest_value < 1e-18;
  }
  const double most_packets =
      largest_value * static_cast<double>(run.photons) / (largest_share * kMcmlRoulette.threshold);
  return most_packets < 0.1;
}

Sums Quantity::sums(std::span<const std::uint64_t> tallies) const {
  return Scores::read(
      tallies.subspan(word, kind == TargetResult::kFibres ? Scores::kWords : Scores::kSignedWords));
}

double Quantity::unseen(const Estimate& found, const Assignment& last) const {
  constexpr double kEnoughPackets = 100;
  constexpr double kHeavier = 3;
  if (found.packets >= kEnoughPackets) {
    return 0;
  }
  const auto photons = static_cast<double>(last.end);
  const double raised =
      std::min<double>(2 * threshold, std::max(last.roulette.threshold * last.roulette.boost,
                                               kMcmlRoulette.threshold * kMcmlRoulette.boost));
  const double heaviest =
      std::min(largest_share * std::max(largest_weight, raised) / photons, largest_value);
  const double usual = std::max(found.packets > 0 ? kHeavier * found.value / found.packets : 0,
                                largest_share * raised / photons);
  // A few light packets do not rule out a heavy one, so the allowance falls only by degrees.
  const double trust = std::log1p(found.packets) / std::log1p(kEnoughPackets);
  return std::min(std::pow(usual, trust) * std::pow(heaviest, 1 - trust), heaviest);
}

std::vector<Quantity> quantities_of(const Run& run) {
  const bool absorbs = std::ranges::max(run.layers, {}, &Layer::mua_per_cm).mua_per_cm > 0;
  std::vector<Quantity> quantities = {
      bounded(TargetResult::kDiffuseReflectance, kReflected, loss_on_return(run)),
      bounded(TargetResult::kTransmittance, kTransmitted, loss_across(run, true))};
  for (std::size_t fibre = 0; fibre < run.fibres.size(); ++fibre) {
    quantities.push_back(quantity_of(run, fibre));
  }
  quantities.push_back(
      {.kind = TargetResult::kAbsorbed, .word = kAbsorbed, .largest_value = absorbs ? 1.0 : 0});
  return quantities;
}

}  // namespace unscatter::mcml
