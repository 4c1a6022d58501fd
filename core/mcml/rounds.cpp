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

double target_error(const Run& run, std::span<const std::uint64_t> tallies, std::uint64_t photons) {
  const auto error = [&](std::size_t word) {
    return estimate(tallies.subspan(word), photons).standard_error;
  };
  switch (run.target_result) {
    case TargetResult::kDiffuseReflectance:
      return error(kReflected);
    case TargetResult::kTransmittance:
      return error(kTransmitted);
    case TargetResult::kAbsorbed:
      return error(kAbsorbed);
    case TargetResult::kFibres:
      break;
  }
  double worst = 0;
  for (std::size_t fibre = 0; fibre < run.fibres.size(); ++fibre) {
    worst = std::max(worst, error(kFirstFibre + (kEstimateWords * fibre)));
  }
  return worst;
}

/// How many photons in all to have after the next round.
double photons_for(double target, double error, std::uint64_t photons) {
  const auto done = static_cast<double>(photons);
  // An error of zero may only mean that no photon has scored yet. One could move the result by
  // 1 / done.
  const double needed = error > 0 ? done * std::pow(error / target, 2) : 1 / target;
  if (needed <= done) {
    return done;
  }
  // A far goal is approached first, since a few photons know the variance too roughly.
  constexpr double kLongestLeap = 256;
  return std::min(1.002 * needed + 1000, kLongestLeap * done);
}

}  // namespace

Assignment first_round(const Run& run) {
  if (run.reweighting) {
    // The walk's own absorption is there only to end long walks, and this roulette does so soonest.
    return {.end = run.photons, .roulette = {.threshold = 0.5F, .boost = 2}};
  }
  if (run.mcml_roulette && !run.target_standard_error) {
    return {.end = run.photons, .roulette = kMcmlRoulette};
  }
  // A run that stops at a target needs of the order of 0.1 / target^2 photons.
  const double expected = std::min(static_cast<double>(run.photons),
                                   0.1 / std::pow(run.target_standard_error.value_or(1e-9), 2));
  const auto pilot = static_cast<std::uint64_t>(std::clamp(expected / 64, 4096.0, 65536.0));
  return {.end = std::min(run.photons, pilot),
          .roulette = kMcmlRoulette,
          .is_pilot = !run.mcml_roulette};
}

Assignment next_round(const Run& run, const Assignment& last,
                      std::span<const std::uint64_t> tallies) {
  Assignment next{.first = last.end, .end = run.photons, .roulette = last.roulette};
  if (run.target_standard_error && last.end < run.photons) {
    const double wanted =
        photons_for(*run.target_standard_error, target_error(run, tallies, last.end), last.end);
    next.end = std::min(run.photons, static_cast<std::uint64_t>(wanted));
  }
  if (last.is_pilot && next.photons() > 0) {
    next.roulette = fastest_roulette(tallies, last.end);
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
    round[run] = next_round(batch.runs[run], round[run],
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
