#include "core/mcml/variance_reduction.h"

#include "core/mcml/control_choice.h"
#include "core/mcml/reviews.h"

namespace unscatter::mcml {
namespace {

/// For a result beside others that gain nothing from its splitting, and would pay for it.
constexpr double kLittleEffort = 0.03;

/// A run's target gets most of its steps.
double effort_for(const Run& run, const Quantity& quantity) {
  if (quantity.is_out_of_reach(run)) {
    return 0;
  }
  if (run.aims_at(quantity.kind)) {
    return 3;
  }
  if (!run.profiles.empty()) {
    return kLittleEffort;
  }
  if (quantity.kind != TargetResult::kFibres) {
    return 0.125;
  }
  // Elsewhere splitting costs more than diffusion theory reckons, and gains less.
  const bool diffuses =
      slab_of(run).scattering_depth() > 3 && std::ranges::none_of(run.layers, &Layer::clear);
  return diffuses ? 1 : 0.35;
}

/// How often the light falls by e on its way to the faintest result that is pursued.
double falls_for(std::span<const Quantity> quantities) {
  double least = 1;
  for (const Quantity& each : quantities) {
    least = std::min(least, each.is_pursued ? each.largest_value / each.largest_share : 1);
  }
  // That bound takes half of diffusion theory's rate.
  return -2 * std::log(least);
}

const WeightWindows& windows_for(const Run& run, const RunFacts& facts, SharedWindows& shared) {
  const std::vector<Quantity>& quantities = facts.quantities;
  Efforts efforts{.reflectance = run.profiles.empty() ? 1 : effort_for(run, quantities[0]),
                  .transmittance = effort_for(run, quantities[1]),
                  .fibres = 0,
                  .thin_out = !facts.pilots_roulette};
  std::vector<Fibre> fibres;
  for (std::size_t i = 0; i < run.fibres.size(); ++i) {
    if (quantities[2 + i].is_pursued) {
      efforts.fibres = effort_for(run, quantities[2 + i]);
      fibres.push_back(run.fibres[i]);
    }
  }
  if (fibres.empty() && !run.fibres.empty() && !run.aims_at(TargetResult::kTransmittance)) {
    efforts.transmittance = std::min(efforts.transmittance, kLittleEffort);
  }
  return shared.find(slab_of(run), run.beam, fibres, efforts, falls_for(quantities));
}

/// Fibres that splitting would not help are left to the pilot.
void choose_pursuits(const Run& run, RunFacts& facts, SharedWindows& shared) {
  for (Quantity& quantity : facts.quantities) {
    quantity.is_pursued = effort_for(run, quantity) > 0;
  }
  const std::span<Quantity> fibres = std::span(facts.quantities).subspan(2, run.fibres.size());
  // Through a thin slab, light reaches a fibre in a few long flights, which diffusion theory does
  // not describe.
  if (std::ranges::any_of(fibres, &Quantity::is_pursued) &&
      (slab_of(run).scattering_depth() <= 0.5 || !windows_for(run, facts, shared).helps_fibres)) {
    for (Quantity& fibre : fibres) {
      fibre.is_pursued = false;
    }
    facts.pilots_roulette = true;
  }
}

void add_weight_windows(const Run& run, const WeightWindows& found, Plan& plan) {
  constexpr int kLargestBank = 24;
  plan.parameters.windows = found.grid;
  plan.parameters.bank_size = std::min(found.generations, kLargestBank);
  // Most families of split packets die out. One that arrives has taken about the way's steps for
  // each generation.
  const double family = found.generations * (found.longest_way / kStepsPerDraw + 4);
  plan.parameters.usual_family_draws = static_cast<float>(std::clamp(family, 0x1p6, 0x1p14));
  plan.parameters.draws_per_review = draws_per_review(run, found.absorbed_share);
  // Where a collision takes much of the weight, packets fall far below the threshold, and survivors
  // are raised further than the pilot reckons with.
  plan.parameters.threshold_scale =
      static_cast<float>(std::exp(-std::min(found.absorbed_share, 0.33)));
  plan.windows = found.windows;
  for (std::size_t layer = 0; layer < found.layers.size(); ++layer) {
    plan.media[layer + 1].top_row = static_cast<float>(found.layers[layer].top);
    plan.media[layer + 1].rows_per_cm = static_cast<float>(found.layers[layer].per_cm);
  }
  plan.facts.threshold_at_source = found.threshold_at_source;
  auto threshold = found.thresholds_at_detectors.begin();
  for (Quantity& each : std::span(plan.facts.quantities).first(2 + run.fibres.size())) {
    if (each.kind != TargetResult::kFibres || each.is_pursued) {
      each.threshold = *threshold++;
    }
  }
}

}  // namespace

void reduce_variance(const Run& run, std::span<const LayerPhase> phases, SharedWindows& shared,
                     Plan& plan) {
  RunFacts& facts = plan.facts;
  const bool controllable = can_control(run, facts);
  facts.pilots_roulette = !controllable || !run.profiles.empty() || run.beam.depth_cm;
  choose_pursuits(run, facts, shared);
  if (controllable) {
    add_controls(run, phases, plan);
  }
  // Without control variates the totals feel the roulette, as profiles do.
  facts.pilots_roulette = facts.pilots_roulette || plan.residuals.empty();
  add_weight_windows(run, windows_for(run, facts, shared), plan);
}

std::uint64_t most_reduction_bytes(const Run& run) {
  const std::uint64_t cells =
      run.fibres.empty() ? DiffusionMesh::kMostRows : DiffusionMesh::kMostCells;
  // A table that is tried for the fibres is kept beside the one that is used.
  const std::uint64_t table =
      (cells * sizeof(Window<float>)) + (SharedWindows::kBytesPerLayer * run.layers.size());
  return (2 * table) + most_control_bytes(run);
}

}  // namespace unscatter::mcml
