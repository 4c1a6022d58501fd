#include "core/mcml/results.h"

#include <cmath>
#include <numbers>

#include <fmt/format.h>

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

/// Spoils the measures of the depth bins that reach into a clear layer without collisions, of whose
/// fluence nothing is known.
void leave_out_unknown_fluence(const Run& run, std::vector<double>& measures) {
  const auto bin = [&](double place) {
    return measures.begin() +
           static_cast<std::ptrdiff_t>(std::min(place, static_cast<double>(measures.size())));
  };
  constexpr double kRounding = 1e-6;
  double top = 0;
  for (const Layer& layer : run.layers) {
    const double bottom = top + layer.thickness_cm / run.grid.dz_cm;
    if (layer.clear() && !takes_null_collisions(run, layer)) {
      std::fill(bin(top + kRounding), bin(bottom + 1 - kRounding), NAN);
    }
    top = bottom;
  }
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
  if (profile.tallied == Tallied::kFluence) {
    leave_out_unknown_fluence(run, measures);
  }
  for (std::uint64_t ring = 0; ring < rings; ++ring) {
    const double area = profile.by_ring ? ring_area_cm2(run.grid, ring) : 1;
    for (std::uint64_t column = 0; column < columns; ++column) {
      values[(ring * columns) + column] *= scale / (area * measures[column]);
    }
  }
  return values;
}

std::vector<std::string> notes_on(const Run& run, const Result& result, double error_for_target) {
  std::vector<std::string> notes;
  const auto check = [&](const std::string& name, const Estimate& found) {
    // No detector sees less, and so a layer that is in effect infinite goes without a note.
    constexpr double kDark = 1e-15;
    if (found.packets < kFewPackets && found.standard_error > kDark) {
      notes.push_back(fmt::format(
          "too few packets count for {} ({:.0f}), so its error is widened; use more photons", name,
          found.packets));
    }
  };
  check("the diffuse reflectance", result.diffuse_reflectance);
  check("the absorbed fraction", result.absorbed_fraction);
  check("the transmittance", result.transmittance);
  for (std::size_t fibre = 0; fibre < result.fibres.size(); ++fibre) {
    check(fmt::format("fibre {}", fibre + 1), result.fibres[fibre]);
  }
  if (result.unfinished_fraction > 0) {
    notes.push_back(fmt::format("{:.2g} of the light was still walking after {} steps",
                                result.unfinished_fraction, run.max_steps));
  }
  if (run.target_standard_error && error_for_target > *run.target_standard_error) {
    notes.push_back(
        fmt::format("the target of {:g} was missed: after {} photons the {} error is {:.2g}",
                    *run.target_standard_error, result.photons,
                    run.target_is_relative ? "relative" : "standard", error_for_target));
  }
  return notes;
}

}  // namespace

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
  const std::vector<Quantity> quantities = quantities_of(asked);

  Result result{.photons = photons,
                .specular_reflectance = specular_reflectance(asked, batch.specular_layers),
                .diffuse_reflectance = quantities[0].of(own, last),
                .absorbed_fraction = quantities[1].of(own, last),
                .transmittance = quantities[2].of(own, last),
                .unfinished_fraction = in_photons(own[kUnfinished]) / static_cast<double>(photons),
                .roulette_threshold = last.roulette.threshold};
  for (const Quantity& fibre : std::span(quantities).last(parameters.fibres)) {
    result.fibres.push_back(fibre.of(own, last));
  }
  result.notes = notes_on(asked, result, error_for_target(asked, own, last));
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
