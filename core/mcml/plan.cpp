#include "core/mcml/plan.h"

#include "core/mcml/reviews.h"
#include "core/mcml/variance_reduction.h"
#include "core/mcml/walk_choice.h"

namespace unscatter::mcml {
namespace {

float narrow(double value) {
  return static_cast<float>(value);
}

float per(double width) {
  return width > 0 ? narrow(1 / width) : 0;
}

/// Engines keep a run's first words in fast memory, so the small histograms come first.
void lay_out_tallies(const Run& run, RunParameters& parameters) {
  if (run.reweighting) {
    parameters.reweighting = *run.reweighting;
    parameters.reweighted = {.rings = run.fibres.empty() ? kPathDepths : 1,
                             .columns = kPathRows * kPathAbsorptions};
  }
  std::vector histograms{&parameters.reweighted};
  for (int kind = 0; Histogram & histogram : parameters.histograms) {
    histogram = profiles_of(run).histogram_for(static_cast<Tallied>(kind++));
    histograms.push_back(&histogram);
  }
  // Bins of escaping light are added to once for each photon, and the others at each step.
  constexpr std::uint32_t kFew = 512;
  std::ranges::stable_partition(
      histograms, [](const Histogram* histogram) { return histogram->words() <= kFew; });

  parameters.words = kFirstFibre + (Scores::kWords * parameters.fibres);
  const auto place = [&](auto& detector) {
    detector.start = parameters.words;
    parameters.words += detector.words();
  };
  parameters.details = DetailDetectors::of(run.details, slab_of(run), run.fibres.size());
  place(parameters.details.paths.sums);
  place(parameters.details.frequencies.sums);
  place(parameters.details.time.sums);
  for (Histogram* histogram : histograms) {
    place(*histogram);
  }
  const auto volume_bins = [&](Tallied tallied) {
    return VolumeBins::of(parameters.bins(tallied), run.grid.dr_cm, run.grid.dz_cm);
  };
  parameters.absorption_bins = volume_bins(Tallied::kAbsorption);
  parameters.fluence_bins = volume_bins(Tallied::kFluence);
}

/// The layers as the walk uses them.
std::vector<Layer> walked_layers(const Run& run, bool with_fluence) {
  std::vector<Layer> layers = run.layers;
  for (Layer& layer : layers) {
    if (layer.mus_per_cm == 0) {
      layer.anisotropy = 1;
      layer.phase.reset();
      const double grid_depth = run.grid.dz_cm * static_cast<double>(run.grid.depths);
      if (with_fluence && layer.thickness_cm > 0 && profiles_of(run).takes_null_collisions(layer)) {
        layer.mus_per_cm =
            std::max(0.0, 4 / std::min(layer.thickness_cm, grid_depth) - layer.mua_per_cm);
      }
    }
  }
  return layers;
}

double free_path_cm(const Layer& layer) {
  return std::min(1 / (layer.mua_per_cm + layer.mus_per_cm), kClearPathCm);
}

/// A collision adds its weight times the free path to the fluence. This is the path of one photon's
/// worth of units: the longest free path, or more where the tally could otherwise overflow.
double fluence_unit_cm(const Run& run, const std::vector<Layer>& layers) {
  double longest_path = 0;
  double collisions = 1;
  for (const Layer& layer : layers) {
    if (layer.thickness_cm > 0 && !layer.clear()) {
      longest_path = std::max(longest_path, free_path_cm(layer));
      collisions = std::max(collisions, 1 / (layer.mua_per_cm * free_path_cm(layer)));
    }
  }
  collisions = std::min(collisions, static_cast<double>(run.max_steps));
  return longest_path * std::max(1.0, collisions * static_cast<double>(run.photons) / kMaxPhotons);
}

/// Rounding must not take light that has grazed into a layer past the critical angle, where without
/// scattering it would stay for ever. So the way back is left a little wider.
float index_ratio(const Slab& slab, int layer, int beyond) {
  const double ratio = slab.index_of(layer) / slab.index_of(beyond);
  const bool may_trap =
      ratio > 1 && slab.layers[layer].mus_per_cm == 0 && beyond >= 0 && beyond < slab.size();
  return narrow(may_trap ? std::max(ratio * (1 - 0x1p-22 * ratio * ratio), 1.0) : ratio);
}

std::vector<Medium<float>> media_of(const Slab& slab, std::span<const Layer> walked,
                                    std::span<const LayerPhase> phases, double fluence_unit) {
  // A CPU's idle lanes read these too.
  constexpr Medium<float> kOutside{.median_path_cm = 1, .first_quantile = -1};
  std::vector media{kOutside};
  double top = 0;
  for (int i = 0; i < slab.size(); ++i) {
    const Layer& layer = walked[i];
    const double path = free_path_cm(layer);
    const bool collides = layer.thickness_cm > 0 && !layer.clear();
    media.push_back({.thickness_cm = narrow(layer.thickness_cm),
                     .median_path_cm = narrow(std::numbers::ln2 * path),
                     .absorbed_share = narrow(layer.mua_per_cm * path),
                     .anisotropy = narrow(layer.anisotropy),
                     .index_over_above = index_ratio(slab, i, i - 1),
                     .index_over_below = index_ratio(slab, i, i + 1),
                     .top_cm = narrow(top),
                     .refractive_index = narrow(layer.refractive_index),
                     .fluence_share = collides ? narrow(path / fluence_unit) : 0,
                     .first_quantile = layer.phase ? narrow(phases[i].first_quantile) : -1,
                     .absorption_per_cm = narrow(layer.mua_per_cm)});
    top += layer.thickness_cm;
  }
  media.push_back(kOutside);
  return media;
}

}  // namespace

Plan plan_run(Run run, std::span<const LayerPhase> phases, int specular_layers,
              SharedWindows& shared) {
  Plan plan{};
  for (std::size_t i = 0; i < phases.size(); ++i) {
    Layer& layer = run.layers[i];
    layer.anisotropy = phases[i].moments[1];
    plan.facts.mean_cosines.push_back(layer.anisotropy);
    // A file may say -0.
    for (double* size : {&layer.mua_per_cm, &layer.mus_per_cm, &layer.thickness_cm}) {
      *size = std::abs(*size);
    }
  }
  const int clear_layers = specular_layers_of(run.beam, slab_of(run), specular_layers);
  plan.parameters = {
      .max_draws = static_cast<std::uint32_t>((run.max_steps + kStepsPerDraw - 1) / kStepsPerDraw),
      .source = source_of(run.beam, slab_of(run)),
      .oblique = run.beam.is_oblique(),
      .layers = static_cast<int>(run.layers.size()),
      .first_diffuse_layer = static_cast<float>(clear_layers + 1),
      .fibres = static_cast<int>(run.fibres.size()),
      .has_profiles = !run.profiles.empty(),
      .rings_per_cm = per(run.grid.dr_cm),
      .angles_per_radian = narrow(static_cast<double>(run.grid.angles) * 2 / std::numbers::pi),
      .pixels_per_cm = per(run.grid.pixel_cm)};
  lay_out_tallies(run, plan.parameters);

  run.index_below = slab_of(run).index_below;
  if (ends_in_clear_half_space(run)) {
    run.layers.back().thickness_cm = 0;
  }
  const Slab slab = slab_of(run);
  plan.facts.specular_reflectance = specular_reflectance(run.beam, slab, clear_layers);
  plan.facts.quantities = quantities_of(run);
  for (Quantity& quantity : plan.facts.quantities) {
    quantity.largest_value *= 1 - plan.facts.specular_reflectance;
  }
  const std::vector<Layer> walked =
      walked_layers(run, plan.parameters.bins(Tallied::kFluence).wanted());
  plan.facts.fluence_path_cm = fluence_unit_cm(run, walked);
  plan.media = media_of(slab, walked, phases, plan.facts.fluence_path_cm);
  for (const Fibre& fibre : run.fibres) {
    plan.fibres.push_back(FibreFace::of(fibre, slab));
  }
  if (!run.mcml_roulette && !run.reweighting) {
    reduce_variance(run, phases, shared, plan);
  } else if (!run.reweighting) {
    plan.parameters.draws_per_review = draws_per_review(run, 0);
  }
  for (const Quantity& detector : std::span(plan.facts.quantities).first(2 + run.fibres.size())) {
    plan.numbers.push_back(narrow(1 / detector.unit()));
  }
  std::ranges::transform(run.details.spatial_frequencies_per_cm, std::back_inserter(plan.numbers),
                         narrow);
  choose_walk(run, plan);
  return plan;
}

std::uint64_t most_plan_bytes(const Run& run) {
  constexpr std::uint64_t kPerLayer = sizeof(Medium<float>) + sizeof(double);
  constexpr std::uint64_t kPerFibre = sizeof(Quantity) + sizeof(FibreFace) + (8 * Scores::kWords);
  return sizeof(Plan) + (8 * kFirstFibre) + (kPerLayer * (run.layers.size() + 2)) +
         (kPerFibre * (run.fibres.size() + 3)) + most_reduction_bytes(run);
}

}  // namespace unscatter::mcml
