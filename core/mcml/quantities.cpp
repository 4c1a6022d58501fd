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

Loss loss_across(const Run& run) {
  Loss sum;
  for (const Layer& layer : run.layers) {
    const bool is_endless = std::isinf(layer.thickness_cm) && !layer.clear();
    sum = joined(sum, is_endless ? kTotalLoss : loss_over(layer, layer.thickness_cm), std::plus());
  }
  return sum;
}

/// Down to the first place that can turn light back, other than as specular reflection, and up
/// again.
Loss loss_on_return(const Run& run) {
  double absorption = 0;
  for (std::size_t i = 0; i < run.layers.size(); ++i) {
    const Layer& layer = run.layers[i];
    if (layer.mus_per_cm > 0) {
      return {.absorption = absorption};
    }
    absorption += loss_over(layer, 2 * layer.thickness_cm).absorption;
    const bool is_last = i + 1 == run.layers.size();
    const double next = is_last ? index_below(run) : run.layers[i + 1].refractive_index;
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
  const double lit_cm = run.beam.radius_cm * (run.beam.shape == BeamShape::kGaussian ? 4 : 1);
  const double gap_cm = std::max(fibre.distance_cm - fibre.radius_cm - lit_cm, 0.0);
  Loss aside = kTotalLoss;
  for (const Layer& layer : run.layers) {
    aside = joined(aside, loss_over(layer, gap_cm), std::ranges::min);
  }
  const Loss down = fibre.below ? loss_across(run) : Loss{};
  return bounded(TargetResult::kFibres, kFirstFibre + (kEstimateWords * number),
                 joined(aside, down, std::ranges::max),
                 fibre.radius_cm < fibre.distance_cm
                     ? std::asin(fibre.radius_cm / fibre.distance_cm) / std::numbers::pi
                     : 1);
}

}  // namespace

Estimate estimate(std::span<const std::uint64_t> words, std::uint64_t photons) {
  const auto count = static_cast<double>(photons);
  const double mean = in_photons(words[0]) / count;
  const double squares = in_photons(words[1]) + in_photons(words[2]) / kUnitsPerPhoton;
  const double spread = std::max(0.0, squares / count - mean * mean);
  return {.value = mean,
          .standard_error = photons > 1 ? std::sqrt(spread / (count - 1)) : kNaN,
          .packets = squares > 0 ? std::pow(mean * count, 2) / squares : 0};
}

Estimate Quantity::of(std::span<const std::uint64_t> tallies, const Assignment& last) const {
  constexpr double kEnoughPackets = 100;
  constexpr double kHeavier = 3;
  Estimate found = estimate(tallies.subspan(word), last.end);
  if (found.packets < kEnoughPackets) {
    const auto photons = static_cast<double>(last.end);
    const double raised = std::max(last.roulette.threshold * last.roulette.boost,
                                   kMcmlRoulette.threshold * kMcmlRoulette.boost);
    const double heaviest =
        std::min(largest_share * std::max(largest_weight, raised) / photons, largest_value);
    const double usual = std::max(found.packets > 0 ? kHeavier * found.value / found.packets : 0,
                                  largest_share * raised / photons);
    // A few light packets do not rule out a heavy one, so the allowance falls only by degrees.
    const double trust = std::log1p(found.packets) / std::log1p(kEnoughPackets);
    const double unseen = std::pow(usual, trust) * std::pow(heaviest, 1 - trust);
    found.standard_error = std::hypot(found.standard_error, std::min(unseen, heaviest));
  }
  return found;
}

std::vector<Quantity> quantities_of(const Run& run) {
  const bool absorbs = std::ranges::max(run.layers, {}, &Layer::mua_per_cm).mua_per_cm > 0;
  std::vector<Quantity> quantities = {
      bounded(TargetResult::kDiffuseReflectance, kReflected, loss_on_return(run)),
      {.kind = TargetResult::kAbsorbed, .word = kAbsorbed, .largest_value = absorbs ? 1.0 : 0},
      bounded(TargetResult::kTransmittance, kTransmitted, loss_across(run))};
  for (std::size_t fibre = 0; fibre < run.fibres.size(); ++fibre) {
    quantities.push_back(quantity_of(run, fibre));
  }
  return quantities;
}

double error_for_target(const Run& run, std::span<const std::uint64_t> tallies,
                        const Assignment& last) {
  double worst = 0;
  for (const Quantity& quantity : quantities_of(run)) {
    if (const Estimate found = quantity.of(tallies, last);
        quantity.kind == run.target_result && found.standard_error != 0) {
      const double error = found.standard_error / (run.target_is_relative ? found.value : 1);
      worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
    }
  }
  return worst;
}

}  // namespace unscatter::mcml
