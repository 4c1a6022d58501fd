#include "core/mcml/variance_reduction.h"

#include "core/mcml/control_choice.h"
#include "core/mcml/variance/weight_windows.h"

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
  return quantity.kind == TargetResult::kFibres ? 1 : 0.25;
}

WeightWindows windows_for(const Run& run, const RunFacts& facts) {
  const std::vector<Quantity>& quantities = facts.quantities;
  Efforts efforts{.reflectance = run.profiles.empty() ? 1 : effort_for(run, quantities[0]),
                  .transmittance = effort_for(run, quantities[1]),
                  .fibres = 0,
                  .thin_out = !facts.needs_pilot};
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
  return weight_windows(slab_of(run), run.beam, fibres, efforts);
}

/// Through a thin slab, light reaches a fibre in a few long flights, which diffusion theory does
/// not describe. And where little light comes back at all, packets would be split at the source,
/// which takes away no noise of a fibre nearby.
bool suits_fibres(const Run& run, const WeightWindows& windows) {
  return slab_of(run).scattering_depth() > 0.5 &&
         (windows.threshold_at_source > 0.12F || windows.rise_toward_fibres > 30);
}

/// Fibres that splitting would not help are left to the pilot.
WeightWindows choose_windows(const Run& run, RunFacts& facts) {
  for (Quantity& quantity : facts.quantities) {
    quantity.is_pursued = effort_for(run, quantity) > 0;
  }
  const std::span<Quantity> fibres = std::span(facts.quantities).subspan(2, run.fibres.size());
  WeightWindows windows = windows_for(run, facts);
  if (std::ranges::none_of(fibres, &Quantity::is_pursued) || suits_fibres(run, windows)) {
    return windows;
  }
  for (Quantity& fibre : fibres) {
    fibre.is_pursued = false;
  }
  facts.needs_pilot = true;
  return windows_for(run, facts);
}

/// Often enough that few lanes are idle, and that a packet loses about a third of its weight at
/// most. Scoring profiles makes a review dearer, and scoring paths twice as dear.
int draws_per_review(const Run& run, const WeightWindows& windows) {
  const double loss = run.profiles.empty() ? 0.15 : 0.22;
  const double draws =
      std::min({1.5 * std::sqrt(windows.steps), loss / windows.absorbed_share, 12.0});
  const double stretch = run.details.paths && run.profiles.empty() ? 1.5 : 1;
  return static_cast<int>(std::max(stretch * draws, 2.0));
}

void add_weight_windows(const Run& run, Plan& plan) {
  WeightWindows found = choose_windows(run, plan.facts);
  constexpr int kLargestBank = 24;
  plan.parameters.windows = found.grid;
  plan.parameters.bank_size = std::min(found.generations, kLargestBank);
  // Most families of split packets die out. One that arrives has taken about the way's steps for
  // each generation, and some take many times more.
  const double family = 32 * found.generations * (found.longest_way / kStepsPerDraw + 4);
  plan.parameters.last_splitting_draw =
      static_cast<std::uint32_t>(std::clamp(family, 0x1p12, 0x1p16));
  plan.parameters.draws_per_review = draws_per_review(run, found);
  // Where a collision takes much of the weight, packets fall far below the threshold, and survivors
  // are raised further than the pilot reckons with.
  plan.parameters.threshold_scale =
      static_cast<float>(std::exp(-std::min(found.absorbed_share, 0.33)));
  plan.windows = std::move(found.windows);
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

void reduce_variance(const Run& run, std::span<const LayerPhase> phases, Plan& plan) {
  std::optional<ControlVariates> controls = controls_for(run, phases, plan.facts);
  // Without control variates the absorbed fraction feels the roulette, as profiles do.
  plan.facts.needs_pilot = !controls || !run.profiles.empty() || run.beam.depth_cm;
  add_weight_windows(run, plan);
  add_controls(run, std::move(controls), plan);
}

std::uint64_t most_reduction_bytes(const Run& run) {
  const std::uint64_t cells =
      run.fibres.empty() ? DiffusionMesh::kMostRows : DiffusionMesh::kMostCells;
  return (cells * sizeof(Window<float>)) + most_control_bytes(run);
}

}  // namespace unscatter::mcml
