#include "core/mcml/results.h"

#include <cmath>
#include <numbers>

namespace unscatter::mcml {
namespace {

using std::numbers::pi;

/// A quantity's bins, or its total where a single bin was asked for.
Histogram bins_of(const RunParameters& parameters, Tallied tallied) {
  const auto or_total = [](const Histogram& histogram, Word total) {
    return histogram.wanted() ? histogram : Histogram{.start = total, .rings = 1, .columns = 1};
  };
  switch (tallied) {
    case Tallied::kByLayer:
      return or_total(parameters.by_layer, kAbsorbed);
    case Tallied::kAbsorption:
      return or_total(parameters.absorption, kAbsorbed);
    case Tallied::kReflectance:
      return or_total(parameters.reflectance, kReflected);
    case Tallied::kTransmittance:
      return or_total(parameters.transmittance, kTransmitted);
    case Tallied::kFluence:
      break;
  }
  return parameters.fluence;
}

/// What a column's light is divided by. The solid angles are MCML's: by angle alone, the width
/// times the sine at the middle; by radius too, the exact one times the cosine at the middle.
double column_measure(const Grid& grid, const ProfileInfo& profile, std::uint64_t column) {
  if (!profile.by_column || profile.tallied == Tallied::kByLayer) {
    return 1;
  }
  if (profile.tallied == Tallied::kAbsorption || profile.tallied == Tallied::kFluence) {
    return grid.dz_cm;
  }
  const double width = pi / 2 / static_cast<double>(grid.angles);
  const double angle = (static_cast<double>(column) + 0.5) * width;
  return profile.by_ring ? 2 * pi * std::sin(2 * angle) * std::sin(width / 2)
                         : 2 * pi * std::sin(angle) * width;
}

std::vector<double> profile_of(const Run& run, const ProfileInfo& profile, const Histogram& bins,
                               std::span<const std::uint64_t> tallies, double scale) {
  const std::vector<std::uint64_t> shape = shape_of(run, profile);
  const std::uint64_t rings = profile.by_ring ? shape.front() : 1;
  const std::uint64_t columns = profile.by_column ? shape.back() : 1;

  std::vector<double> values(rings * columns);
  for (int ring = 0; ring < bins.rings; ++ring) {
    for (int column = 0; column < bins.columns; ++column) {
      values[(profile.by_ring ? ring * columns : 0) + (profile.by_column ? column : 0)] +=
          in_photons(tallies[bins.start + (ring * bins.columns) + column]);
    }
  }
  std::vector<double> measures(columns);
  for (std::uint64_t column = 0; column < columns; ++column) {
    measures[column] = column_measure(run.grid, profile, column);
  }
  for (std::uint64_t ring = 0; ring < rings; ++ring) {
    const double area = profile.by_ring ? ring_area_cm2(run.grid, ring) : 1;
    for (std::uint64_t column = 0; column < columns; ++column) {
      values[(ring * columns) + column] *= scale / (area * measures[column]);
    }
  }
  return values;
}

}  // namespace

Estimate estimate(std::span<const std::uint64_t> words, std::uint64_t photons) {
  const auto count = static_cast<double>(photons);
  const double mean = in_photons(words[0]) / count;
  const double squares = in_photons(words[1]) + in_photons(words[2]) / kUnitsPerPhoton;
  const double spread = std::max(0.0, squares / count - mean * mean);
  return {.value = mean, .standard_error = photons > 1 ? std::sqrt(spread / (count - 1)) : kNaN};
}

double ring_area_cm2(const Grid& grid, std::uint64_t ring) {
  return 2 * pi * (static_cast<double>(ring) + 0.5) * grid.dr_cm * grid.dr_cm;
}

Result result_of(const Batch& batch, std::size_t run, std::span<const std::uint64_t> tallies,
                 const Assignment& last) {
  const Run& asked = batch.runs[run];
  const RunParameters& parameters = batch.run_parameters[run];
  const std::span<const std::uint64_t> own =
      tallies.subspan(parameters.first_word, parameters.words);
  const std::uint64_t photons = last.end;

  Result result{.photons = photons,
                .specular_reflectance = specular_reflectance(asked),
                .diffuse_reflectance = estimate(own.subspan(kReflected), photons),
                .absorbed_fraction = estimate(own.subspan(kAbsorbed), photons),
                .transmittance = estimate(own.subspan(kTransmitted), photons),
                .unfinished_fraction = in_photons(own[kUnfinished]) / static_cast<double>(photons),
                .roulette_threshold = last.roulette.threshold};
  for (int fibre = 0; fibre < parameters.fibres; ++fibre) {
    result.fibres.push_back(estimate(own.subspan(kFirstFibre + (kEstimateWords * fibre)), photons));
  }
  for (const std::uint64_t units :
       own.subspan(parameters.reweighted.start, parameters.reweighted.words())) {
    result.reweighted.push_back(in_photons(units) / static_cast<double>(photons));
  }
  for (const ProfileInfo& profile : kProfiles) {
    if (asked.profiles.has(profile.profile)) {
      const double unit = profile.tallied == Tallied::kFluence ? batch.fluence_path_cm[run] : 1;
      result.profiles[profile.profile] =
          profile_of(asked, profile, bins_of(parameters, profile.tallied), own,
                     unit / static_cast<double>(photons));
    }
  }
  return result;
}

}  // namespace unscatter::mcml
