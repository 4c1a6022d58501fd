#include "core/mcml/control_choice.h"

#include "core/mcml/variance/control_variates.h"

namespace unscatter::mcml {
namespace {

/// Residuals give an honest error only if about this many packets meet what they describe.
constexpr double kPacketsForControl = 30;

bool aims_at_a_total(const Run& run) {
  return run.target_standard_error && !run.aims_at(TargetResult::kFibres);
}

/// By what is known before the control variates are worked out.
bool may_control(const Run& run) {
  constexpr std::size_t kMostLayers = 32;
  // Fewer are walked sooner than the tables are made.
  constexpr double kLeastPhotons = 4000;
  // Profiles gain nothing from them, and would pay for them.
  return (run.profiles.empty() || aims_at_a_total(run)) && run.layers.size() <= kMostLayers &&
         expected_photons(run) >= kLeastPhotons;
}

/// Control variates would count what an abandoned packet was still to score.
bool all_walks_end(const Run& run) {
  double depth = 0;
  double least_absorbed = 1;
  for (const Layer& layer : run.layers) {
    if (const double extinction = layer.mua_per_cm + layer.mus_per_cm; extinction > 0) {
      depth += extinction * layer.thickness_cm;
      least_absorbed = std::min(least_absorbed, layer.mua_per_cm / extinction);
    }
  }
  // About the steps in which the light falls by e: by diffusion out of the layers, or along a thin
  // layer that traps it. Crossings count as steps too.
  const double leaving = 4 * depth * depth + 100 / depth;
  const double lifetime = std::min(leaving, (1 + 10 / depth) / least_absorbed) +
                          10 * static_cast<double>(run.layers.size());
  // The layer of a source at depth may trap its light until a collision there.
  const Layer& lit = run.layers[run.beam.start_in(slab_of(run)).layer];
  const double trapped = run.beam.depth_cm ? 10 / (lit.reduced_scattering() * lit.thickness_cm) : 0;
  return static_cast<double>(run.max_steps) > 100 * (lifetime + trapped);
}

/// The order of the diffuse reflectance.
double rough_reflectance(const Run& run, const Quantity& reflectance) {
  return -0.1 * std::expm1(-slab_of(run).scattering_depth()) * reflectance.largest_value;
}

/// Such a layer has no modes, or none that describe the light that it sends back.
bool is_dark(const Layer& layer) {
  return 2 * layer.mus_per_cm < layer.mua_per_cm;
}

/// The absorption lengths down to the first layer that is neither clear nor dark. It is infinite if
/// there is none.
double depth_of_dark(const Run& run) {
  double depth = 0;
  for (const Layer& layer : run.layers) {
    if (is_dark(layer)) {
      depth += layer.mua_per_cm * layer.thickness_cm;
    } else if (!layer.clear()) {
      return depth;
    }
  }
  return HUGE_VAL;
}

constexpr PerTotal kAllToTransmitted{0, 1, 0};
constexpr PerTotal kAllToAbsorbed{0, 0, 1};

/// The noisiest total is best taken as what the other two leave. Mostly that is the absorbed
/// fraction, which feels the roulette most, unless it is small.
PerTotal likely_gap_shares(const Slab& slab) {
  const bool absorbs_little = slab.absorption_depth() < (slab.scattering_depth() < 1 ? 0.3 : 1e-3);
  return absorbs_little ? kAllToTransmitted : kAllToAbsorbed;
}

/// The walk begins under the surface, so V counts what clear layers reflect specularly. A diffuse
/// reflectance far below that, or a dark layer's, would drown in its noise.
double from_clear_layers(const Run& run, const RunFacts& facts) {
  return facts.specular_reflectance - specular_reflectance(run.beam, slab_of(run), 0);
}

/// None where they would cost more than they gain, or give an error that is not honest.
std::optional<ControlVariates> controls_for(const Run& run, std::span<const LayerPhase> phases,
                                            const RunFacts& facts) {
  // A fibre that no packets are split for would pay for them, and gain nothing, as profiles would.
  const auto is_plain_fibre = [&](const Quantity& each) {
    return each.kind == TargetResult::kFibres && !each.is_pursued && !each.is_out_of_reach(run);
  };
  if (std::ranges::any_of(facts.quantities, is_plain_fibre) && !aims_at_a_total(run)) {
    return {};
  }
  // So would a reflectance that comes from dark layers alone.
  if (depth_of_dark(run) > (from_clear_layers(run, facts) > 0 ? 0 : 5)) {
    return {};
  }
  std::vector<Moments> moments(phases.size());
  std::ranges::transform(phases, moments.begin(), &LayerPhase::moments);
  return control_variates(slab_of(run), moments, run.beam,
                          !facts.quantities[1].is_out_of_reach(run));
}

}  // namespace

bool can_control(const Run& run, const RunFacts& facts) {
  const double least_reflectance =
      std::max(kPacketsForControl / expected_photons(run), 0.01 * from_clear_layers(run, facts));
  // The order of the target's result.
  double aimed_at = 1;
  if (run.aims_at(TargetResult::kTransmittance)) {
    aimed_at = facts.quantities[1].largest_value;
  } else if (run.aims_at(TargetResult::kAbsorbed)) {
    aimed_at = std::min(slab_of(run).absorption_depth(), 1.0);
  }
  const double finest_target =
      2 * ControlVariates::kPrecision * (run.target_is_relative ? 10 : aimed_at);
  return may_control(run) && all_walks_end(run) &&
         rough_reflectance(run, facts.quantities[0]) >= least_reflectance &&
         run.target_standard_error.value_or(1) >= finest_target;
}

void add_controls(const Run& run, std::span<const LayerPhase> phases, Plan& plan) {
  RunFacts& facts = plan.facts;
  Control& control = plan.parameters.control;
  std::optional<ControlVariates> controls = controls_for(run, phases, facts);
  if (controls) {
    control = {.reflected = static_cast<float>(controls->reflected - from_clear_layers(run, facts)),
               .transmitted = static_cast<float>(controls->transmitted)};
    plan.residuals = std::move(controls->pieces);
    facts.quantities[0].precision = ControlVariates::kPrecision * std::abs(controls->reflected);
    facts.quantities[1].precision = ControlVariates::kPrecision * std::abs(controls->transmitted);
    facts.gap_shares = likely_gap_shares(slab_of(run));
    facts.pilots_shares = !facts.quantities[1].is_out_of_reach(run);
  } else if (std::min(depth_of_dark(run), slab_of(run).absorption_depth()) > 0.3) {
    // Its absorbed fraction has the noise of the roulette, which the other totals hardly feel.
    facts.gap_shares = kAllToAbsorbed;
  }
  control.balance = static_cast<float>(1 - facts.specular_reflectance);
  constexpr double kRoundingOfFloat = 0x1p-24;
  facts.gap_precision =
      std::hypot(facts.quantities[0].precision, facts.quantities[1].precision, kRoundingOfFloat);
}

std::uint64_t most_control_bytes(const Run& run) {
  return may_control(run) ? 2 * run.layers.size() * kPiecesPerFace * sizeof(ResidualPiece<float>)
                          : 0;
}

}  // namespace unscatter::mcml
