// Workers here are only speeds, on a simulated clock.
#include "core/mcml/simulation/load_balancer.h"

#include <numeric>
#include <queue>

#include <gmock/gmock.h>

#include "core/mcml/run.h"
#include "tests/support/skins.h"

namespace unscatter::mcml {
namespace {

struct SimulatedWorker {
  double photons_per_second;
  std::uint64_t first_photons = 256;
  double seconds_per_range = 5e-4;
};

constexpr SimulatedWorker kCore{.photons_per_second = 1e6};
constexpr SimulatedWorker kCard{.photons_per_second = 2.4e9, .first_photons = 1 << 18};

struct Outcome {
  double seconds = 0;
  double longest_range_seconds = 0;
  std::uint64_t position = 0;
};

Outcome share_out_round(const std::vector<SimulatedWorker>& workers, double photons,
                        double deadline = HUGE_VAL) {
  using Return = std::pair<double, std::size_t>;
  std::priority_queue<Return, std::vector<Return>, std::greater<>> returns;
  std::vector<std::uint64_t> first_photons;
  for (const SimulatedWorker& worker : workers) {
    returns.emplace(0, first_photons.size());
    first_photons.push_back(worker.first_photons);
  }
  LoadBalancer balancer(first_photons, static_cast<std::uint64_t>(photons), 0);
  balancer.open_until(deadline);
  Outcome outcome;
  while (!returns.empty()) {
    const auto [now, worker] = returns.top();
    returns.pop();
    const Range range = balancer.next_range(worker, now);
    EXPECT_EQ(range.from, std::exchange(outcome.position, range.to));
    outcome.seconds = now;
    if (!range.empty()) {
      const double seconds =
          workers[worker].seconds_per_range + photons * static_cast<double>(range.to - range.from) /
                                                  kWholeRound / workers[worker].photons_per_second;
      outcome.longest_range_seconds = std::max(outcome.longest_range_seconds, seconds);
      returns.emplace(now + seconds, worker);
    }
  }
  return outcome;
}

TEST(LoadBalancer, WorkersOfAnySpeedsFinishTogether) {
  test::Draw draw(1);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<SimulatedWorker> workers(1 + draw.below(40));
    double collectively = 0;
    for (SimulatedWorker& worker : workers) {
      worker = draw.below(4) == 0 ? kCard : kCore;
      worker.photons_per_second /= 1 + draw.below(30);
      collectively += worker.photons_per_second;
    }
    const Outcome outcome = share_out_round(workers, 3 * collectively);
    EXPECT_EQ(outcome.position, kWholeRound);
    // Each worker pays half a millisecond for each of about 25 ranges.
    EXPECT_LT(outcome.seconds, 3 * 1.01) << trial;
    EXPECT_LT(outcome.longest_range_seconds, 1.1 * LoadBalancer::kLongestSeconds);
  }
}

TEST(LoadBalancer, SlowWorkersDoNotHoldUpAFastOne) {
  std::vector<SimulatedWorker> workers(15, kCore);
  workers.push_back(kCard);
  for (const double photons : {65536.0, 1e7, 1e9, 1e11}) {
    // The cores can cost the card one more range, since it no longer takes all that is left.
    EXPECT_LE(
        share_out_round(workers, photons).seconds,
        share_out_round({kCard}, photons).seconds + (photons > 1e9 ? 0 : kCard.seconds_per_range))
        << photons;
  }
}

TEST(LoadBalancer, AllStopAtADeadline) {
  const Outcome outcome = share_out_round({kCore, kCore, {.photons_per_second = 2e5}}, 1e9, 2);
  EXPECT_NEAR(outcome.seconds, 2, 2 * LoadBalancer::kShortestSeconds);
  EXPECT_NEAR(static_cast<double>(outcome.position) / kWholeRound, 2 * 2.2e6 / 1e9, 5e-5);
}

TEST(Ranges, GiveEachPhotonOnce) {
  test::Draw draw(2);
  const std::vector<Assignment> round = {{.first = 5, .end = 5},
                                         {.end = 1},
                                         {.first = 4096, .end = 10'001, .is_pilot = true},
                                         {.first = 3, .end = kMaxPhotons}};
  std::vector<Assignment> last = photons_in(round, {});
  for (std::uint64_t from = 0; from < kWholeRound;) {
    const std::uint64_t to = std::min(kWholeRound, from + (std::uint64_t{1} << draw.below(26)));
    const std::vector<Assignment> pieces = photons_in(round, {from, to});
    for (std::size_t run = 0; run < round.size(); ++run) {
      EXPECT_EQ(pieces[run].first, from == 0 ? round[run].first : last[run].end);
      EXPECT_LE(pieces[run].first, pieces[run].end);
      EXPECT_EQ(pieces[run].is_pilot, round[run].is_pilot);
    }
    last = pieces;
    from = to;
  }
  for (std::size_t run = 0; run < round.size(); ++run) {
    EXPECT_EQ(last[run].end, round[run].end);
  }
}

TEST(Ranges, AShortOneTakesItsShareFromAFewOfManyRuns) {
  const std::vector<Assignment> round(10'000, {.end = 640});
  const std::vector<Assignment> pieces = photons_in(round, {12345, 12345 + kWholeRound / 1000});
  EXPECT_NEAR(count_photons(pieces), 6400, 200);
  EXPECT_NEAR(std::ranges::count_if(pieces, &Assignment::photons), 100, 3);
}

}  // namespace
}  // namespace unscatter::mcml
