#include "core/mcml/quantities.h"

#include <cmath>
#include <numbers>

namespace unscatter::mcml {
namespace {

/// How light falls along a way through the layers, as exponents.
struct Loss {
  double absorption = 0;  ///< Along the straight way, which no packet can better.
  double diffusion =
      0;  ///< At half of diffusion theory's rate, which holds where that theory fails.
};

Loss loss_over(const Layer& layer, double length_cm) {
  if (layer.mua_per_cm == 0) {
    return {};
  }
  const double transport = layer.mua_per_cm + layer.mus_per_cm * (1 - layer.anisotropy);
  const double rate = std::min(std::sqrt(3 * layer.mua_per_cm * transport), transport);
  return {.absorption = layer.mua_per_cm * length_cm, .diffusion = rate / 2 * length_cm};
}

Loss loss_across(const Run& run) {
  Loss sum;
  for (const Layer& layer : run.layers) {
    const Loss own = std::isinf(layer.thickness_cm) && !layer.clear()
                         ? Loss{HUGE_VAL, HUGE_VAL}
                         : loss_over(layer, layer.thickness_cm);
    sum = {sum.absorption + own.absorption, sum.diffusion + own.diffusion};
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
    if (next != layer.refractive_index && !(i == 0 && layer.clear())) {
      return {.absorption = absorption};
    }
  }
  return {HUGE_VAL, HUGE_VAL};
}

Quantity bounded(TargetResult kind, std::size_t word, Loss loss, double share = 1) {
  // Diffuse light can stand a few times higher than the plain exponential.
  constexpr double kBuildUp = 10;
  const double weight = std::exp(-loss.absorption);
  return {.kind = kind,
          .word = word,
          .largest_share = share,
          .largest_weight = weight,
          .largest_value = share * std::min(weight, kBuildUp * std::exp(-loss.diffusion))};
}

Quantity quantity_of(const Run& run, std::size_t number) {
  const Fibre& fibre = run.fibres[number];
  const double lit_cm = run.beam.radius_cm * (run.beam.shape == BeamShape::kGaussian ? 4 : 1);
  const double gap_cm = std::max(fibre.distance_cm - fibre.radius_cm - lit_cm, 0.0);
  Loss aside{HUGE_VAL, HUGE_VAL};
  for (const Layer& layer : run.layers) {
    const Loss own = loss_over(layer, gap_cm);
    aside = {std::min(aside.absorption, own.absorption), std::min(aside.diffusion, own.diffusion)};
  }
  const Loss down = fibre.below ? loss_across(run) : Loss{};
  return bounded(
      TargetResult::kFibres, kFirstFibre + (kEstimateWords * number),
      {std::max(aside.absorption, down.absorption), std::max(aside.diffusion, down.diffusion)},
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
    const double heaviest = largest_share * std::max(largest_weight, raised) / photons;
    const double unseen = found.packets > 0
                              ? std::min(std::max(kHeavier * found.value / found.packets,
                                                  largest_share * raised / photons),
                                         heaviest)
                              : heaviest;
    found.standard_error = std::hypot(found.standard_error, std::min(unseen, largest_value));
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
