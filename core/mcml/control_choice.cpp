#include "core/mcml/control_choice.h"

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

/// True if the first layer that is not clear absorbs far more than it scatters.
bool is_dark(const Run& run) {
  const auto lit = std::ranges::find_if_not(run.layers, &Layer::clear);
  return lit != run.layers.end() && 2 * lit->mus_per_cm < lit->mua_per_cm;
}

/// The order of the absorbed fraction's variance for each photon, where it is small and tallied
/// plainly. Paths differ by about their length, and each collision takes a share at once.
double rough_variance_of_absorption(const Run& run) {
  double absorbed = 0;
  double from_collisions = 0;
  for (const Layer& layer : run.layers) {
    if (layer.mua_per_cm > 0) {
      // Total reflection lengthens the paths.
      const double crossings =
          1.2 * std::pow(std::max(layer.refractive_index / run.index_above, 1.0), 3);
      const double here = std::min(crossings * layer.mua_per_cm * layer.thickness_cm,
                                   3 * std::sqrt(layer.mua_per_cm / layer.reduced_scattering()));
      absorbed += here;
      from_collisions += here * layer.mua_per_cm / (layer.mua_per_cm + layer.mus_per_cm);
    }
  }
  return absorbed * absorbed + from_collisions;
}

/// True if the absorbed fraction is better taken as what the other totals leave than tallied. A
/// small one may have less noise of its own than they have noise or rounding. In a dark layer, it
/// has the noise of the roulette, which they hardly feel.
bool balance_is_quieter(const Run& run, const std::optional<ControlVariates>& controls) {
  const double variance = rough_variance_of_absorption(run);
  const double rounding = std::pow(2 * ControlVariates::kPrecision, 2) * expected_photons(run);
  return variance > rounding &&
         (controls ? variance > 1.5 * controls->variance_of_sum : is_dark(run));
}

/// Through a thin slab that reflects nothing at its faces, the transmittance's noise is that of
/// absorption along the beam, and a few smooth modes add to it.
bool modes_suit_transmittance(const Run& run) {
  double absorption_depth = 0;
  bool is_matched = run.index_above == run.index_below;
  for (const Layer& layer : run.layers) {
    absorption_depth += layer.mua_per_cm > 0 ? layer.mua_per_cm * layer.thickness_cm : 0;
    is_matched = is_matched && layer.refractive_index == run.index_above;
  }
  return !is_matched || slab_of(run).scattering_depth() > std::min(0.25, 2 * absorption_depth);
}

/// The walk begins under the surface, so V counts what clear layers reflect specularly. A diffuse
/// reflectance far below that, or a dark layer's, would drown in its noise.
double from_clear_layers(const Run& run, const RunFacts& facts) {
  return facts.specular_reflectance - specular_reflectance(run.beam, slab_of(run), 0);
}

/// False if the totals must be tallied plainly.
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

}  // namespace

std::optional<ControlVariates> controls_for(const Run& run, std::span<const LayerPhase> phases,
                                            const RunFacts& facts) {
  if (!can_control(run, facts) || (from_clear_layers(run, facts) > 0 && is_dark(run))) {
    return {};
  }
  std::vector<Moments> moments(phases.size());
  std::ranges::transform(phases, moments.begin(), &LayerPhase::moments);
  return control_variates(
      slab_of(run), moments, run.beam,
      !facts.quantities[1].is_out_of_reach(run) && modes_suit_transmittance(run));
}

void add_controls(const Run& run, std::optional<ControlVariates> controls, Plan& plan) {
  std::vector<Quantity>& quantities = plan.facts.quantities;
  // A fibre that no packets are split for would pay for them, and gain nothing, as profiles would.
  // Such a run has the pilot that plain totals need.
  const auto is_plain_fibre = [&](const Quantity& each) {
    return each.kind == TargetResult::kFibres && !each.is_pursued && !each.is_out_of_reach(run);
  };
  if (std::ranges::any_of(quantities, is_plain_fibre) && !aims_at_a_total(run)) {
    controls.reset();
  }
  if (controls) {
    plan.parameters.control = {
        .reflected = static_cast<float>(controls->reflected - from_clear_layers(run, plan.facts)),
        .transmitted = static_cast<float>(controls->transmitted)};
    plan.residuals = std::move(controls->pieces);
    quantities[0].precision = ControlVariates::kPrecision * std::abs(controls->reflected);
    quantities[1].precision = ControlVariates::kPrecision * std::abs(controls->transmitted);
  }
  if (can_control(run, plan.facts) && balance_is_quieter(run, controls)) {
    constexpr double kRoundingOfFloat = 0x1p-24;
    plan.parameters.control.balance = static_cast<float>(1 - plan.facts.specular_reflectance);
    quantities.back().precision =
        std::hypot(quantities[0].precision, quantities[1].precision, kRoundingOfFloat);
  }
}

std::uint64_t most_control_bytes(const Run& run) {
  return may_control(run) ? 2 * run.layers.size() * kPiecesPerFace * sizeof(ResidualPiece<float>)
                          : 0;
}

}  // namespace unscatter::mcml
