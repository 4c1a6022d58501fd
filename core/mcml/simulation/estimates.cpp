#include "core/mcml/simulation/estimates.h"

#include "core/mcml/simulation/pilot_shares.h"

namespace unscatter::mcml {
namespace {

/// The tallies of squares cannot show the spread of scores that are all nearly the same.
bool is_unresolved(const Estimate& found, std::uint64_t photons) {
  return found.standard_error * std::sqrt(static_cast<double>(photons)) < 1e-3 * found.value;
}

void widen(Estimate& found, double more) {
  found.standard_error = std::hypot(found.standard_error, more);
}

/// The light of a packet that one total has not seen would be missing from the other two.
void allow_for(const std::array<double, kTotals>& unseen, std::array<Estimate, kTotals>& totals) {
  for (int i = 0; i < kTotals; ++i) {
    widen(totals[i], unseen[i]);
    Estimate& next = totals[(i + 1) % kTotals];
    Estimate& last = totals[(i + 2) % kTotals];
    if (const double rest = std::abs(next.value) + std::abs(last.value); rest > 0) {
      widen(next, unseen[i] * next.value / rest);
      widen(last, unseen[i] * last.value / rest);
    }
  }
}

}  // namespace

std::vector<Estimate> estimates_of(const Run& run, const RunFacts& facts,
                                   std::span<const std::uint64_t> tallies, const Assignment& last) {
  const PilotShares pilot = facts.pilots_shares ? pilot_shares(run, facts, tallies, last.end)
                                                : PilotShares{.shares = last.gap_shares};
  std::array<Estimate, kTotals> totals;
  std::array<double, kTotals> unseen;
  for (int i = 0; i < kTotals; ++i) {
    const Quantity& quantity = facts.total(i);
    totals[i] = (quantity.sums(tallies) + pilot.changes[i]).estimate(last.end);
    widen(totals[i], std::max(quantity.precision, pilot.shares[i] * facts.gap_precision));
    unseen[i] = quantity.unseen(totals[i], last);
  }
  allow_for(unseen, totals);
  std::vector estimates{totals[0], totals[1]};
  for (const Quantity& fibre : std::span(facts.quantities).subspan(2, run.fibres.size())) {
    Estimate& found = estimates.emplace_back(fibre.sums(tallies).estimate(last.end));
    widen(found, fibre.unseen(found, last));
  }
  Estimate absorbed = totals[2];
  if (pilot.shares[2] > 0 && absorbed.value > 0.5 && is_unresolved(absorbed, last.end)) {
    absorbed.standard_error =
        std::max(absorbed.standard_error,
                 std::hypot(estimates[0].standard_error, estimates[1].standard_error));
  }
  estimates.push_back(absorbed);
  return estimates;
}

double error_for_target(const Run& run, const RunFacts& facts,
                        std::span<const Estimate> estimates) {
  double worst = 0;
  for (std::size_t i = 0; const Estimate& found : estimates) {
    if (facts.quantities[i++].kind == run.target_result && found.standard_error != 0) {
      const double error = found.standard_error / (run.target_is_relative ? found.value : 1);
      worst = error >= 0 ? std::max(worst, error) : HUGE_VAL;
    }
  }
  return worst;
}

}  // namespace unscatter::mcml
