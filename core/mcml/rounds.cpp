#include "core/mcml/rounds.h"

#include <algorithm>
#include <cmath>

#include "core/mcml/results.h"

namespace unscatter::mcml {
namespace {

constexpr double kAllowedVariance = 0.1;

Roulette fastest_roulette(std::span<const std::uint64_t> tallies, std::uint64_t photons) {
  const double sum = in_photons(tallies[kReflected]);
  // A packet from octave k or below would be doubled until it reached 2^-k, with half the chance
  // each time: its mean is the same, and its mean square doubles.
  const auto squares_with_threshold = [&](int k) {
    double squares = 0;
    for (int octave = 0; octave < kOctaves; ++octave) {
      squares += std::ldexp(in_photons(tallies[kFirstOctave + octave]),
                            std::max(0, octave - k + 1) - (2 * octave));
    }
    return squares;
  };
  const double squares = squares_with_threshold(kOctaves);
  const double spread = squares - sum * sum / static_cast<double>(photons);
  // The estimate is good to about one part in the root of the packets that count. Four times that
  // is kept as a margin, so a pilot that saw hardly any leaves MCML's rule in place.
  const double margin = sum > 0 ? 4 * std::sqrt(squares) / sum : HUGE_VAL;
  const double allowed = kAllowedVariance * (1 - margin) * spread;
  const auto excess = [&](int k) { return squares_with_threshold(k) - squares; };
  for (int k = 1; k < kOctaves && margin < 1; ++k) {
    if (excess(k) <= allowed) {
      // Between two powers the excess grows about as a power of the threshold. That is only a
      // model, so it is given nine tenths of the allowance.
      const bool between = k > 1 && excess(k) > 0;
      const double rise =
          between ? std::log(0.9 * allowed / excess(k)) / std::log(excess(k - 1) / excess(k)) : 0;
      return {.threshold = static_cast<float>(std::exp2(std::max(rise, 0.0) - k)), .boost = 2};
    }
  }
  return kMcmlRoulette;
}

/// True if the layers are so thick that, even under MCML's rule, no packet of the run will arrive.
bool is_out_of_reach(const Quantity& quantity, const Run& run) {
  const double most_packets = quantity.largest_value * static_cast<double>(run.photons) /
                              (quantity.largest_share * kMcmlRoulette.threshold);
  return most_packets < 0.1;
}

/// The highest threshold that suits the transmittance or a fibre. A packet that the roulette has
/// raised weighs under twice the threshold, which bounds the variance that it adds.
double threshold_for(const Quantity& quantity, const Run& run,
                     std::span<const std::uint64_t> tallies, const Assignment& pilot) {
  const Estimate found = estimate(tallies.subspan(quantity.word), pilot.end);
  if (found.packets < kFewPackets) {
    return is_out_of_reach(quantity, run) ? 1 : 0;
  }
  double allowed = kAllowedVariance * static_cast<double>(pilot.end) / found.packets;
  // Every run has a transmittance. Unless it is the target, an error of 1% is good enough.
  if (quantity.kind == TargetResult::kTransmittance &&
      (!run.target_standard_error || run.target_result != quantity.kind)) {
    allowed = std::max(allowed, 1e-4 * expected_photons(run));
  }
  return allowed * found.value / (2 * quantity.largest_share);
}

/// The highest threshold at which about 100 packets still reach the farthest ring, or the deepest
/// column, that has a millionth of the light. Most grids go on to where no rule would see any.
double threshold_for(const Histogram& bins, bool by_ring, std::span<const std::uint64_t> tallies,
                     const Assignment& pilot, double photons) {
  constexpr double kPackets = 100;
  constexpr double kFaintest = 1e-6;
  std::vector<double> light(by_ring ? bins.rings : bins.columns);
  for (std::uint32_t i = 0; i < bins.words(); ++i) {
    light[by_ring ? i / bins.columns : i % bins.columns] += in_photons(tallies[bins.start + i]);
  }
  std::erase(light, 0);
  return light.size() < 2 ? 1
                          : std::max(light.back() / static_cast<double>(pilot.end), kFaintest) *
                                photons / kPackets;
}

Roulette roulette_after(const Assignment& pilot, const Run& run, const RunParameters& parameters,
                        std::span<const std::uint64_t> tallies) {
  const Roulette fastest = fastest_roulette(tallies, pilot.end);
  double threshold = fastest.threshold;
  for (const Quantity& quantity : quantities_of(run)) {
    if (quantity.kind == TargetResult::kTransmittance || quantity.kind == TargetResult::kFibres) {
      threshold = std::min(threshold, threshold_for(quantity, run, tallies, pilot));
    }
  }
  const double photons = expected_photons(run);
  for (const Histogram& bins : {parameters.reflectance, parameters.transmittance,
                                parameters.absorption, parameters.fluence}) {
    threshold = std::min(threshold, threshold_for(bins, /*by_ring=*/true, tallies, pilot, photons));
  }
  for (const Histogram& bins : {parameters.absorption, parameters.fluence, parameters.by_layer}) {
    threshold =
        std::min(threshold, threshold_for(bins, /*by_ring=*/false, tallies, pilot, photons));
  }
  return threshold <= kMcmlRoulette.threshold
             ? kMcmlRoulette
             : Roulette{.threshold = static_cast<float>(threshold), .boost = fastest.boost};
}

/// How many photons in all to have after the next round.
double photons_for(double target, double error, std::uint64_t photons, bool is_rough) {
  const auto done = static_cast<double>(photons);
  const double needed = done * std::pow(error / target, 2);
  if (needed <= done) {
    return done;
  }
  // A far goal is approached first, since a few photons know the variance too roughly.
  return std::min(1.002 * needed + 1000, (is_rough ? 4 : 256) * done);
}

}  // namespace

double expected_photons(const Run& run) {
  const double variance = run.target_is_relative ? 10 : 0.1;
  return std::min(static_cast<double>(run.photons),
                  variance / std::pow(run.target_standard_error.value_or(1e-9), 2));
}

Assignment first_round(const Run& run) {
  if (run.reweighting) {
    // The walk's own absorption is there only to end long walks, and this roulette does so soonest.
    return {.end = run.photons, .roulette = {.threshold = 0.5F, .boost = 2}};
  }
  if (run.mcml_roulette && !run.target_standard_error) {
    return {.end = run.photons, .roulette = kMcmlRoulette};
  }
  const auto pilot =
      static_cast<std::uint64_t>(std::clamp(expected_photons(run) / 64, 4096.0, 65536.0));
  return {.end = std::min(run.photons, pilot),
          .roulette = kMcmlRoulette,
          .is_pilot = !run.mcml_roulette};
}

Assignment next_round(const Run& run, const RunParameters& parameters, const Assignment& last,
                      std::span<const std::uint64_t> tallies) {
  Assignment next{.first = last.end, .end = run.photons, .roulette = last.roulette};
  if (run.target_standard_error && last.end < run.photons) {
    bool is_rough = false;
    bool is_hopeless = run.target_is_relative;
    for (const Quantity& each : quantities_of(run)) {
      if (each.kind == run.target_result) {
        is_rough = is_rough || each.of(tallies, last).packets < kFewPackets;
        is_hopeless = is_hopeless && is_out_of_reach(each, run);
      }
    }
    const double wanted = photons_for(*run.target_standard_error,
                                      error_for_target(run, tallies, last), last.end, is_rough);
    next.end = is_hopeless ? last.end : std::min(run.photons, static_cast<std::uint64_t>(wanted));
  }
  if (last.is_pilot && next.photons() > 0) {
    next.roulette = roulette_after(last, run, parameters, tallies);
  }
  return next;
}

std::vector<Assignment> first_round(const Batch& batch) {
  std::vector<Assignment> round(batch.runs.size());
  std::ranges::transform(batch.runs, round.begin(),
                         [](const Run& run) { return first_round(run); });
  return round;
}

bool take_next_round(const Batch& batch, std::span<Assignment> round,
                     std::span<const std::uint64_t> tallies) {
  for (std::size_t run = 0; run < round.size(); ++run) {
    round[run] = next_round(batch.runs[run], batch.run_parameters[run], round[run],
                            tallies.subspan(batch.run_parameters[run].first_word));
  }
  return std::ranges::any_of(round, [](const Assignment& each) { return each.photons() > 0; });
}

Progress progress_before(const Batch& batch, std::span<const Assignment> round) {
  Progress progress;
  for (std::size_t i = 0; i < round.size(); ++i) {
    const Run& run = batch.runs[i];
    progress.done += round[i].first;
    progress.total += run.target_standard_error ? round[i].end : run.photons;
  }
  return progress;
}

}  // namespace unscatter::mcml
