#include "core/mcml/simulation/results.h"

#include <cmath>

#include <fmt/format.h>

#include "core/mcml/simulation/estimates.h"

namespace unscatter::mcml {
namespace {

/// Bins are given plain weights, and the totals may have control variates. So each profile is
/// scaled to its total, which also takes some of its noise away.
std::vector<double> profile_of(const Batch& batch, std::size_t run, const ProfileInfo& profile,
                               std::span<const std::uint64_t> tallies, const Result& result) {
  using enum Tallied;
  Word binned = kBinnedAbsorbed;
  double total = result.absorbed_fraction.value;
  if (profile.tallied == kReflectance || profile.tallied == kReflectanceMap) {
    binned = kBinnedReflected;
    total = result.diffuse_reflectance.value;
  } else if (profile.tallied == kTransmittance || profile.tallied == kTransmittanceMap) {
    binned = kBinnedTransmitted;
    total = result.transmittance.value;
  }
  const double plain = 1 / static_cast<double>(result.photons);
  double scale = tallies[binned] > 0 ? total / in_photons(tallies[binned]) : plain;
  if (profile.tallied == kFluence) {
    const bool is_controlled = batch.run_parameters[run].control.wanted();
    scale = batch.facts[run].fluence_path_cm * (is_controlled ? scale : plain);
  }
  const Histogram& bins = batch.run_parameters[run].bins(profile.tallied);
  return profiles_of(batch.runs[run])
      .read(profile, bins.wanted() ? bins : Histogram{.start = binned, .rings = 1, .columns = 1},
            tallies, scale);
}

/// `detail_packets` has a count for each of `result.details`.
std::vector<std::string> notes_on(const Run& run, const Result& result,
                                  std::span<const double> detail_packets, double error_for_target) {
  std::vector<std::string> notes;
  const auto check = [&](const std::string& name, const Estimate& found, std::size_t detector) {
    // No detector sees less, and so a layer that is in effect infinite goes without a note.
    constexpr double kDark = 1e-15;
    if (found.packets < kFewPackets && found.standard_error > kDark) {
      notes.push_back(fmt::format(
          "too few packets count for {} ({:.0f}), so its error is widened; use more photons", name,
          found.packets));
    } else if (detector < detail_packets.size() && detail_packets[detector] < kFewPackets &&
               found.value > kDark) {
      notes.push_back(
          fmt::format("too few packets count for the further outputs of {} ({:.0f}), so their "
                      "errors may be too "
                      "small; use more photons",
                      name, detail_packets[detector]));
    }
  };
  check("the diffuse reflectance", result.diffuse_reflectance, 0);
  check("the absorbed fraction", result.absorbed_fraction, SIZE_MAX);
  check("the transmittance", result.transmittance, 1);
  for (std::size_t fibre = 0; fibre < result.fibres.size(); ++fibre) {
    check(fmt::format("fibre {}", fibre + 1), result.fibres[fibre], 2 + fibre);
  }
  for (std::size_t i = 0; i < result.mean_cosines.size(); ++i) {
    if (const double g = run.layers[i].anisotropy;
        g != 0 && std::abs(g - result.mean_cosines[i]) > 0.005) {
      notes.push_back(
          fmt::format("layer {}'s phase function has a mean cosine of {:.3f}, which takes the "
                      "place of its g of "
                      "{:g}, so its reduced scattering is {:.4g}/cm",
                      i + 1, result.mean_cosines[i], g,
                      run.layers[i].mus_per_cm * (1 - result.mean_cosines[i])));
    }
  }
  if (result.unfinished_fraction > 0) {
    notes.push_back(fmt::format("{:.2g} of the light was trapped, or still walking after {} steps",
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

Result result_of(const Batch& batch, std::size_t run, std::span<const std::uint64_t> tallies,
                 const Assignment& last) {
  const Run& asked = batch.runs[run];
  const RunParameters& parameters = batch.run_parameters[run];
  const std::span<const std::uint64_t> own =
      tallies.subspan(parameters.first_word, parameters.words);
  const std::uint64_t photons = last.end;
  const RunFacts& facts = batch.facts[run];
  const std::vector<Estimate> estimates = estimates_of(asked, facts, own, last);
  const auto total = [](Estimate found) {
    // Control variates can take a result that is next to 0 a little past it.
    found.value = std::max(found.value, 0.0);
    return found;
  };

  Result result{.photons = photons,
                .specular_reflectance = facts.specular_reflectance,
                .diffuse_reflectance = total(estimates[0]),
                .absorbed_fraction = total(estimates.back()),
                .transmittance = total(estimates[1]),
                .unfinished_fraction = in_photons(own[kUnfinished]) / static_cast<double>(photons),
                .roulette_threshold = std::min(last.roulette.threshold, facts.threshold_at_source)};
  if (std::ranges::any_of(asked.layers,
                          [](const Layer& layer) { return layer.phase.has_value(); })) {
    result.mean_cosines = facts.mean_cosines;
  }
  result.fibres.assign(estimates.begin() + 2, estimates.end() - 1);
  std::vector<double> detail_packets;
  for (int detector = 0; asked.details.any() && detector < 2 + parameters.fibres; ++detector) {
    const GroupReader reader{.tallies = own,
                             .photons = photons,
                             .detector = detector,
                             .unit = facts.quantities[detector].unit()};
    result.details.push_back(parameters.details.read(reader));
    detail_packets.push_back(parameters.details.packets(reader));
  }
  result.notes = notes_on(asked, result, detail_packets, error_for_target(asked, facts, estimates));
  for (const std::uint64_t units :
       own.subspan(parameters.reweighted.start, parameters.reweighted.words())) {
    result.reweighted.push_back(in_photons(units) / static_cast<double>(photons));
  }
  for (const ProfileInfo& profile : kProfiles) {
    if (asked.profiles.has(profile.profile)) {
      result.profiles[profile.profile] = profile_of(batch, run, profile, own, result);
    }
  }
  return result;
}

}  // namespace unscatter::mcml
