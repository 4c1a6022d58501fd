#include "core/mcml/simulation/estimates.h"

#include "core/mcml/simulation/pilot_shares.h"

namespace unscatter::mcml {
namespace {

/// The tallies of squares cannot show the spread of scores that are all nearly the same.
bool is_unresolved(const Estimate& found, std::uint64_t photons) {
  return found.standard_error * std::sqrt(static_cast<double>(photons)) < 1e-3 * found.value;
}

}  // namespace

std::vector<Estimate> estimates_of(const Run& run, const RunFacts& facts,
                                   std::span<const std::uint64_t> tallies, const Assignment& last) {
  const PilotShares pilot = facts.pilots_shares ? pilot_shares(run, facts, tallies, last.end)
                                                : PilotShares{.shares = last.gap_shares};
  const auto total = [&](int i) {
    const Quantity& quantity = facts.total(i);
    Estimate found = (quantity.sums(tallies) + pilot.changes[i]).estimate(last.end);
    const double rounding = std::max(quantity.precision, pilot.shares[i] * facts.gap_precision);
    found.standard_error = std::hypot(found.standard_error, rounding);
    return quantity.widened(found, last);
  };
  std::vector estimates{total(0), total(1)};
  for (const Quantity& fibre : std::span(facts.quantities).subspan(2, run.fibres.size())) {
    estimates.push_back(fibre.widened(fibre.sums(tallies).estimate(last.end), last));
  }
  Estimate absorbed = total(2);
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
