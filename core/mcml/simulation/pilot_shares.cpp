#include "core/mcml/simulation/pilot_shares.h"

namespace unscatter::mcml {
namespace {

/// The regression of each total on the gap.
PerTotal best_shares(const Run& run, const RunFacts& facts, const GapMoments& moments,
                     const std::array<double, kTotals>& means) {
  // The tables' rounding counts as noise that no number of photons lessens.
  const auto as_squares = [&](double precision) {
    return static_cast<double>(pilot_photons(run)) / GapMoments::kHalves * expected_photons(run) *
           precision * precision;
  };
  const auto best = [&](int i, float most) {
    // The scores have had their first shares already.
    const double product = moments.products[i] - means[i] * moments.gap.plain -
                           facts.gap_shares[i] * moments.gap.squares;
    const double share = (as_squares(facts.total(i).precision) - product) /
                         (as_squares(facts.gap_precision) + moments.gap.squares);
    return std::clamp(static_cast<float>(share), 0.0F, most);
  };
  const float absorbed = best(2, 1);
  const float transmitted = best(1, 1 - absorbed);
  return {1 - absorbed - transmitted, transmitted, absorbed};
}

}  // namespace

PilotShares pilot_shares(const Run& run, const RunFacts& facts,
                         std::span<const std::uint64_t> tallies, std::uint64_t photons) {
  // Where the change takes nearly all noise away, the tallies' own rounding must not be taken too.
  constexpr double kResolution = 0x1p-14;
  std::array<double, kTotals> means;
  for (int i = 0; i < kTotals; ++i) {
    means[i] = facts.total(i).sums(tallies).estimate(photons).value;
  }
  const std::array halves{GapMoments::read(tallies.subspan(kGapMoments), 0),
                          GapMoments::read(tallies.subspan(kGapMoments), 1)};
  PilotShares found{};
  for (int half = 0; half < GapMoments::kHalves; ++half) {
    const GapMoments& own = halves[half];
    const PerTotal shares = best_shares(run, facts, halves[1 - half], means);
    for (int i = 0; i < kTotals; ++i) {
      const double more = shares[i] - facts.gap_shares[i];
      found.shares[i] += shares[i] / GapMoments::kHalves;
      found.changes[i].plain += more * own.gap.plain;
      found.changes[i].squares +=
          more * (2 * own.products[i] + (1 + kResolution) * more * own.gap.squares);
    }
  }
  return found;
}

}  // namespace unscatter::mcml
