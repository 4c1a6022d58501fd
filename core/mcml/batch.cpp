#include "core/mcml/batch.h"

#include <algorithm>
#include <cmath>
#include <random>

#include <fmt/format.h>

#include "core/base/check.h"

namespace unscatter::mcml {
namespace {

/// Longer than any layer is thick, by more than any grazing flight could make up.
constexpr double kClearPathCm = 1e30;

float narrow(double value) {
  return static_cast<float>(value);
}

int leading_clear_layers(const Run& run, int most) {
  return std::min(most, static_cast<int>(std::ranges::find_if_not(run.layers, &Layer::clear) -
                                         run.layers.begin()));
}

/// The index of a place in Stack::media.
double index_at(const Run& run, std::ptrdiff_t place) {
  if (place == 0) {
    return run.index_above;
  }
  return place > std::ssize(run.layers) ? index_below(run) : run.layers[place - 1].refractive_index;
}

double widest_sine(const Run& run) {
  return run.beam.shape == BeamShape::kDiffuse
             ? run.beam.numerical_aperture.value_or(run.index_above) / run.index_above
             : 0;
}

/// The bins that serve all of the run's profiles of one quantity.
Histogram histogram_for(const Run& run, Tallied tallied) {
  Histogram histogram;
  for (const ProfileInfo& profile : kProfiles) {
    if (profile.tallied == tallied && run.profiles.has(profile.profile)) {
      const std::vector<std::uint64_t> shape = shape_of(run, profile);
      histogram.rings = std::max(histogram.rings, profile.by_ring ? static_cast<int>(shape[0]) : 1);
      histogram.columns =
          std::max(histogram.columns, profile.by_column ? static_cast<int>(shape.back()) : 1);
    }
  }
  if (histogram.wanted() && (tallied == Tallied::kAbsorption || tallied == Tallied::kFluence)) {
    // Without the depths below the last layer, more rings fit in an engine's fast memory.
    double thickness = 0;
    for (const Layer& layer : run.layers) {
      thickness += layer.thickness_cm;
    }
    histogram.columns = static_cast<int>(
        std::clamp<double>(std::ceil(thickness / run.grid.dz_cm), 1, histogram.columns));
  }
  // A single bin is one of the totals.
  return histogram.words() == 1 && tallied != Tallied::kFluence ? Histogram{} : histogram;
}

/// Engines keep a run's first words in fast memory, so the small histograms come first.
void lay_out_tallies(const Run& run, RunParameters& parameters) {
  parameters.by_layer = histogram_for(run, Tallied::kByLayer);
  parameters.absorption = histogram_for(run, Tallied::kAbsorption);
  parameters.fluence = histogram_for(run, Tallied::kFluence);
  parameters.reflectance = histogram_for(run, Tallied::kReflectance);
  parameters.transmittance = histogram_for(run, Tallied::kTransmittance);

  if (run.reweighting) {
    parameters.reweighting = *run.reweighting;
    parameters.reweighted = {.rings = run.fibres.empty() ? kPathDepths : 1,
                             .columns = kPathRows * kPathAbsorptions};
  }

  std::array histograms{&parameters.reweighted, &parameters.by_layer,    &parameters.absorption,
                        &parameters.fluence,    &parameters.reflectance, &parameters.transmittance};
  // Bins of escaping light are added to once for each photon, and the others at each step.
  constexpr std::uint32_t kFew = 512;
  std::ranges::stable_partition(
      histograms, [](const Histogram* histogram) { return histogram->words() <= kFew; });
  parameters.words = kFirstFibre + (kEstimateWords * parameters.fibres);
  for (Histogram* histogram : histograms) {
    histogram->start = parameters.words;
    parameters.words += histogram->words();
  }

  const bool radial =
      parameters.fibres > 0 || std::ranges::any_of(histograms, [](const Histogram* histogram) {
        return histogram->rings > 1;
      });
  if (run.reweighting) {
    parameters.tracked = TrackedState::kPaths;
  } else if (radial) {
    parameters.tracked = TrackedState::kSpace;
  } else if (parameters.by_layer.wanted() || parameters.absorption.wanted() ||
             parameters.fluence.wanted()) {
    parameters.tracked = TrackedState::kDepth;
  }
}

/// The layers as the walk uses them.
std::vector<Layer> walked_layers(const Run& run, bool with_fluence) {
  std::vector<Layer> layers = run.layers;
  if (ends_in_clear_half_space(run)) {
    layers.back().thickness_cm = 0;
  }
  for (Layer& layer : layers) {
    if (layer.mus_per_cm == 0) {
      layer.anisotropy = 1;
      const double grid_depth = run.grid.dz_cm * static_cast<double>(run.grid.depths);
      if (with_fluence && layer.thickness_cm > 0 && takes_null_collisions(run, layer)) {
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

void append_media(const Run& run, const std::vector<Layer>& layers, double fluence_unit,
                  std::vector<Medium<float>>& media) {
  media.emplace_back();
  double top = 0;
  for (std::ptrdiff_t place = 1; const Layer& layer : layers) {
    const double path = free_path_cm(layer);
    const bool collides = layer.thickness_cm > 0 && !layer.clear();
    media.push_back({.thickness_cm = narrow(layer.thickness_cm),
                     .median_path_cm = narrow(std::numbers::ln2 * path),
                     .absorbed_share = narrow(layer.mua_per_cm * path),
                     .anisotropy = narrow(layer.anisotropy),
                     .index_over_above = narrow(layer.refractive_index / index_at(run, place - 1)),
                     .index_over_below = narrow(layer.refractive_index / index_at(run, place + 1)),
                     .top_cm = narrow(top),
                     .fluence_share = collides ? narrow(path / fluence_unit) : 0});
    top += layer.thickness_cm;
    ++place;
  }
  media.emplace_back();
}

Source source_of(const Run& run) {
  const double index_ratio = run.index_above / run.layers.front().refractive_index;
  return {.radius_cm = narrow(run.beam.radius_cm),
          .gaussian = run.beam.shape == BeamShape::kGaussian,
          .widest_sine = narrow(widest_sine(run)),
          .index_ratio = narrow(index_ratio),
          .entering = narrow(1 - refract(1.0, index_ratio).reflectance)};
}

Detector detector_of(const Run& run, const Fibre& fibre) {
  const double index = fibre.below ? index_below(run) : run.index_above;
  const double sine = std::min(1.0, fibre.numerical_aperture.value_or(index) / index);
  return {.distance_cm = narrow(fibre.distance_cm),
          .radius_cm = narrow(fibre.radius_cm),
          .least_cosine = narrow(std::sqrt(1 - sine * sine)),
          .below = fibre.below};
}

float per(double width) {
  return width > 0 ? narrow(1 / width) : 0;
}

/// For one direction above the surface. Without absorption, R / (1 - R) adds over interfaces.
double specular_at(const Run& run, int interfaces, double cosine) {
  double odds = 0;
  for (int place = 0; place < interfaces; ++place) {
    const Refraction<double> met = refract(cosine, index_at(run, place) / index_at(run, place + 1));
    odds += met.reflectance / (1 - met.reflectance);
    cosine = met.cosine;
  }
  return 1 - 1 / (1 + odds);
}

}  // namespace

Batch::Batch(std::vector<Run> asked, std::uint64_t given_seed, int given_specular_layers)
    : runs(std::move(asked)), seed(given_seed), specular_layers(given_specular_layers) {
  check_run_count(runs.size());
  std::uint64_t values = 0;
  for (const Run& run : runs) {
    in_context(fmt::format("run {}", run_parameters.size() + 1), [&] { check(run); });
    values += profile_values(run);
    if (values > kMaxProfileValues) {
      throw InvalidInput(
          fmt::format("by run {}, the profiles have {} values; expected at most {} in "
                      "one batch. Send fewer runs at a time",
                      run_parameters.size() + 1, values, kMaxProfileValues));
    }

    RunParameters parameters{
        .tracked = TrackedState::kEnds,
        .stream = run.stream,
        .max_draws =
            static_cast<std::uint32_t>((run.max_steps + kStepsPerDraw - 1) / kStepsPerDraw),
        .source = source_of(run),
        .first_medium = static_cast<int>(media.size()),
        .layers = static_cast<int>(run.layers.size()),
        .first_diffuse_layer = static_cast<float>(leading_clear_layers(run, specular_layers) + 1),
        .first_fibre = static_cast<int>(fibres.size()),
        .fibres = static_cast<int>(run.fibres.size()),
        .rings_per_cm = per(run.grid.dr_cm),
        .depths_per_cm = per(run.grid.dz_cm),
        .angles_per_radian = narrow(static_cast<double>(run.grid.angles) * 2 / std::numbers::pi),
        .first_word = words};
    lay_out_tallies(run, parameters);
    words += parameters.words;
    run_parameters.push_back(parameters);

    const std::vector<Layer> layers = walked_layers(run, parameters.fluence.wanted());
    fluence_path_cm.push_back(fluence_unit_cm(run, layers));
    append_media(run, layers, fluence_path_cm.back(), media);
    for (const Fibre& fibre : run.fibres) {
      fibres.push_back(detector_of(run, fibre));
    }
  }
}

std::uint64_t draw_seed() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>(0, (std::uint64_t{1} << 53U) - 1)(entropy);
}

double specular_reflectance(const Run& run, int specular_layers) {
  const int interfaces = leading_clear_layers(run, specular_layers) + 1;
  const double widest = widest_sine(run);
  if (widest == 0) {
    return specular_at(run, interfaces, 1);
  }
  // Diffuse light is uniform in the square of the sine. Past the critical angle of the lowest-index
  // medium all is reflected, and up to there the midpoint rule runs over that medium's own cosine,
  // in which the reflectance has no cusp.
  double critical = 1;
  for (int place = 1; place <= interfaces; ++place) {
    critical = std::min(critical, index_at(run, place) / run.index_above);
  }
  const double reach = std::min(widest, critical);
  const double least_cosine = std::sqrt(1 - std::pow(reach / critical, 2));
  constexpr int kPoints = 1000;
  double sum = 0;
  for (int i = 0; i < kPoints; ++i) {
    const double cosine = std::lerp(least_cosine, 1.0, (i + 0.5) / kPoints);
    const double sine_squared = critical * critical * (1 - cosine * cosine);
    sum += 2 * cosine * (1 - specular_at(run, interfaces, std::sqrt(1 - sine_squared)));
  }
  return 1 - sum * (1 - least_cosine) / kPoints * std::pow(critical / widest, 2);
}

}  // namespace unscatter::mcml
