#include "core/mcml/walk_choice.h"

#include <utility>

#include "core/mcml/variance/flights.h"

namespace unscatter::mcml {
namespace {

Features needs_of(const Run& run, const Plan& plan) {
  const RunParameters& parameters = plan.parameters;
  const auto wants = [&](Tallied tallied) { return parameters.bins(tallied).wanted(); };
  const auto any_medium = [&](auto holds) {
    return std::ranges::any_of(std::span(plan.media).subspan(1, parameters.layers), holds);
  };
  // Below this, a collision's rounding is nearly the same for many collisions on end.
  constexpr float kNearlyWhite = 3e-5F;
  return {
      .radial = parameters.fibres > 0 || parameters.details.frequencies.sums.wanted() ||
                wants(Tallied::kReflectanceMap) || wants(Tallied::kTransmittanceMap) ||
                std::ranges::max(parameters.histograms, {}, &Histogram::rings).rings > 1,
      .bins = wants(Tallied::kByLayer) || wants(Tallied::kAbsorption) || wants(Tallied::kFluence),
      .any_bins = wants(Tallied::kFluence) || wants(Tallied::kByLayer),
      .paths = run.details.paths,
      .time = run.details.time.has_value(),
      .tabulated = any_medium([](const auto& medium) { return medium.first_quantile >= 0; }),
      .plain = plan.windows.empty(),
      .careful = any_medium([](const auto& medium) {
        return medium.absorbed_share > 0 && medium.absorbed_share < kNearlyWhite;
      }),
      .reweighted = run.reweighting.has_value()};
}

void absorb_along_flights(const Layer& layer, Medium<float>& medium) {
  medium.median_path_cm =
      static_cast<float>(std::numbers::ln2 * std::min(1 / layer.mus_per_cm, kClearPathCm));
  medium.absorbed_share = 0;
  medium.fading_per_cm = std::exchange(medium.absorption_per_cm, 0);
}

}  // namespace

void choose_walk(const Run& run, Plan& plan) {
  Features wanted = needs_of(run, plan);
  // These take time, which the reflectance must be able to spare.
  const bool has_controls = !plan.residuals.empty();
  const bool may_fade =
      (has_controls && plan.facts.quantities[1].is_pursued) ||
      (!wanted.plain && (run.aims_at(TargetResult::kTransmittance) || run.beam.depth_cm));
  const Slab slab = slab_of(run);
  const std::vector<int> fading =
      may_fade ? fading_layers(slab, run.beam.start_in(slab)) : std::vector<int>();
  wanted.fading = !fading.empty();
  wanted.thin = has_controls && absorbs_in_thin_layers(slab);
  plan.parameters.walk = walk_for(wanted);
  if (kWalks[plan.parameters.walk].fading) {
    for (const int layer : fading) {
      absorb_along_flights(run.layers[layer], plan.media[layer + 1]);
    }
  }
}

}  // namespace unscatter::mcml
