#include "core/mcml/detectors/details.h"

#include <fmt/format.h>

namespace unscatter::mcml {
namespace {

/// Long enough that a tally cannot overflow, and short enough to resolve a single step.
std::vector<double> path_units_cm(const Slab& slab) {
  std::vector<double> units;
  for (const Layer& layer : slab.layers) {
    const double unit =
        std::min(1024 / (layer.mua_per_cm + layer.mus_per_cm), 64 * layer.thickness_cm);
    units.push_back(std::isinf(unit) ? kWidthCm.low : std::max(unit, kWidthCm.low));
  }
  return units;
}

}  // namespace

void check(const WantedDetails& wanted, const Slab& slab) {
  if (wanted.paths && slab.size() > kMaxPathLayers) {
    throw InvalidInput(fmt::format("paths are wanted in {} layers; expected at most {}",
                                   slab.size(), kMaxPathLayers));
  }
  if (const std::optional<TimeBins>& time = wanted.time) {
    check_within("time: start_ps", time->start_ps, {.low = 0, .high = 1e12});
    check_within("time: step_ps", time->step_ps, TimeBins::kStepPs);
    check_count("time: the number of bins", time->count, TimeBins::kMost);
  }
  if (wanted.spatial_frequencies_per_cm.size() > kMaxFrequencies) {
    throw InvalidInput(fmt::format("there are {} spatial_frequencies_per_cm; expected at most {}",
                                   wanted.spatial_frequencies_per_cm.size(), kMaxFrequencies));
  }
  for (const double frequency : wanted.spatial_frequencies_per_cm) {
    check_within("one of spatial_frequencies_per_cm", frequency, {.low = 0, .high = 1e6});
  }
}

std::uint64_t detail_words(const WantedDetails& wanted, const Slab& slab, std::size_t fibres) {
  const DetailDetectors detectors = DetailDetectors::of(wanted, slab, fibres);
  return detectors.paths.sums.words() + detectors.time.sums.words() +
         detectors.frequencies.sums.words();
}

DetailDetectors DetailDetectors::of(const WantedDetails& wanted, const Slab& slab,
                                    std::size_t fibres) {
  const int count = 2 + static_cast<int>(fibres);
  DetailDetectors detectors{};
  if (wanted.paths) {
    detectors.paths = PathDetector::of(count, path_units_cm(slab));
  }
  if (wanted.time) {
    const std::vector<double> units = path_units_cm(slab);
    detectors.time = TimeDetector::of(count, *wanted.time, std::reduce(units.begin(), units.end()));
  }
  if (!wanted.spatial_frequencies_per_cm.empty()) {
    detectors.frequencies = FrequencyDetector::of(wanted.spatial_frequencies_per_cm.size());
  }
  return detectors;
}

double DetailDetectors::packets(const GroupReader& reader) const {
  for (const GroupedSums& sums : {paths.sums, time.sums, frequencies.sums}) {
    if (reader.detector < sums.detectors) {
      const Estimate light = reader.per_photon(reader.sums(sums, 0));
      return light.value > 0 ? std::pow(light.value / light.standard_error, 2) : 0;
    }
  }
  return HUGE_VAL;
}

Details DetailDetectors::read(const GroupReader& reader) const {
  Details details;
  if (paths.sums.wanted()) {
    details[Detail::kMeanPath] = paths.mean_paths_cm(reader);
    details[Detail::kMeanGreatestDepth] = {paths.mean_greatest_depth_cm(reader)};
  }
  if (time.sums.wanted()) {
    details[Detail::kMeanTime] = {time.mean_ps(reader)};
    details[Detail::kTimeOfFlight] = time.bins(reader);
  }
  if (reader.detector < frequencies.sums.detectors) {
    FrequencyDetector::Transform transform = frequencies.transform(reader);
    details[Detail::kAmplitude] = std::move(transform.amplitudes);
    details[Detail::kPhase] = std::move(transform.phases_rad);
  }
  return details;
}

}  // namespace unscatter::mcml
