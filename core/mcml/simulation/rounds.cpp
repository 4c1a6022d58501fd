#include "core/mcml/simulation/rounds.h"

#include <algorithm>
#include <cmath>

#include "core/mcml/simulation/estimates.h"
#include "core/mcml/simulation/pilot_roulette.h"
#include "core/mcml/simulation/pilot_shares.h"

namespace unscatter::mcml {
namespace {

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

Assignment first_round_of(const Run& run, const RunFacts& facts) {
  if (run.reweighting) {
    // The walk's own absorption is there only to end long walks, and this roulette does so soonest.
    return {.end = run.photons, .roulette = {.threshold = 0.5F, .boost = 2}};
  }
  const bool is_pilot = facts.pilots_roulette || facts.pilots_shares;
  return {.end = is_pilot || run.target_standard_error ? pilot_photons(run) : run.photons,
          .roulette = facts.pilots_roulette || run.mcml_roulette
                          ? kMcmlRoulette
                          : Roulette{.threshold = kHighestThreshold, .boost = 2},
          .gap_shares = facts.gap_shares,
          .is_pilot = is_pilot};
}

/// What follows `last`, given the run's tallies up to its end. It has no photons once the run is
/// complete.
Assignment next_round(const Batch& batch, std::size_t number, const Assignment& last,
                      std::span<const std::uint64_t> tallies) {
  const Run& run = batch.runs[number];
  const RunFacts& facts = batch.facts[number];
  Assignment next{.first = last.end,
                  .end = run.photons,
                  .roulette = last.roulette,
                  .gap_shares = last.gap_shares};
  if (run.target_standard_error && last.end < run.photons) {
    bool is_rough = false;
    bool is_hopeless = run.target_is_relative;
    const std::vector<Estimate> estimates = estimates_of(run, facts, tallies, last);
    for (std::size_t i = 0; i < estimates.size(); ++i) {
      if (const Quantity& each = facts.quantities[i]; each.kind == run.target_result) {
        is_rough = is_rough || estimates[i].packets < kFewPackets;
        is_hopeless = is_hopeless && each.is_out_of_reach(run);
      }
    }
    const double wanted = photons_for(*run.target_standard_error,
                                      error_for_target(run, facts, estimates), last.end, is_rough);
    next.end = is_hopeless ? last.end : std::min(run.photons, static_cast<std::uint64_t>(wanted));
  }
  if (last.is_pilot && next.photons() > 0) {
    if (last.roulette == kMcmlRoulette) {
      next.roulette = roulette_after(last, batch, number, tallies);
    }
    if (facts.pilots_shares) {
      next.gap_shares = pilot_shares(run, facts, tallies, last.end).shares;
    }
  }
  return next;
}

}  // namespace

std::vector<Assignment> first_round(const Batch& batch) {
  std::vector<Assignment> round(batch.runs.size());
  std::ranges::transform(batch.runs, batch.facts, round.begin(), first_round_of);
  return round;
}

bool take_next_round(const Batch& batch, std::span<Assignment> round,
                     std::span<const std::uint64_t> tallies) {
  for (std::size_t run = 0; run < round.size(); ++run) {
    round[run] =
        next_round(batch, run, round[run], tallies.subspan(batch.run_parameters[run].first_word));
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
