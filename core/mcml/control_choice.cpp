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

/// The first layer that is not clear, if it absorbs far more than it scatters.
const Layer* dark_top(const Run& run) {
  const auto lit = std::ranges::find_if_not(run.layers, &Layer::clear);
  return lit != run.layers.end() && 2 * lit->mus_per_cm < lit->mua_per_cm ? &*lit : nullptr;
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
  // A dark layer has no modes, and a thick one hides those of the layers under it.
  if (const Layer* dark = dark_top(run);
      dark != nullptr &&
      (from_clear_layers(run, facts) > 0 || dark->mua_per_cm * dark->thickness_cm > 5)) {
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
  const double aimed_at =
      run.aims_at(TargetResult::kTransmittance) ? facts.quantities[1].largest_value : 1;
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
  } else if (dark_top(run) != nullptr) {
    // Its absorbed fraction has the noise of the roulette, which the other totals hardly feel.
    facts.gap_shares = kAllToAbsorbed;
  }
  control.balance = static_cast<float>(1 - facts.specular_reflectance);
  constexpr double kRoundingOfFloat = 0x1p-24;
  for (Quantity& each : facts.quantities) {
    each.gap_precision =
        std::hypot(facts.quantities[0].precision, facts.quantities[1].precision, kRoundingOfFloat);
  }
}

std::uint64_t most_control_bytes(const Run& run) {
  return may_control(run) ? 2 * run.layers.size() * kPiecesPerFace * sizeof(ResidualPiece<float>)
                          : 0;
}

}  // namespace unscatter::mcml
