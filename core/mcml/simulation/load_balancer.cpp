#include "core/mcml/simulation/load_balancer.h"

#include <algorithm>
#include <cmath>

#include "core/mcml/run.h"

namespace unscatter::mcml {
namespace {

/// Runs are cut between bundles, so that a short range fills a device's lanes from a few runs
/// instead of taking a photon from each.
constexpr std::uint64_t kBundle = 64;
static_assert(kMaxPhotons / kBundle + 2 < UINT64_MAX / kWholeRound);

/// A speed that was measured on a short range is trusted only so far.
constexpr double kFastestGrowth = 16;

std::uint64_t cut(const Assignment& whole, std::size_t run, std::uint64_t position) {
  // Steps of the golden ratio spread the runs' cuts evenly over the round.
  constexpr std::uint64_t kGoldenStep = 331'804'471;
  const std::uint64_t phase = run * kGoldenStep % kWholeRound;
  const std::uint64_t bundles = (whole.photons() + kBundle - 1) / kBundle;
  return std::min(whole.end, whole.first + kBundle * ((bundles * position + phase) / kWholeRound));
}

}  // namespace

std::vector<Assignment> photons_in(std::span<const Assignment> round, Range range) {
  std::vector<Assignment> pieces(round.begin(), round.end());
  for (std::size_t run = 0; run < round.size(); ++run) {
    pieces[run].first = cut(round[run], run, range.from);
    pieces[run].end = cut(round[run], run, range.to);
  }
  return pieces;
}

std::uint64_t count_photons(std::span<const Assignment> assignments) {
  std::uint64_t photons = 0;
  for (const Assignment& assignment : assignments) {
    photons += assignment.photons();
  }
  return photons;
}

LoadBalancer::LoadBalancer(std::span<const std::uint64_t> first_photons,
                           std::uint64_t round_photons, std::uint64_t from)
    : position_(from) {
  for (const std::uint64_t photons : first_photons) {
    const double length = static_cast<double>(std::max(photons, kBundle)) * kWholeRound /
                          static_cast<double>(std::max<std::uint64_t>(round_photons, 1));
    workers_.push_back({.length = length, .seconds = kShortestSeconds, .longest_next = length});
  }
}

void LoadBalancer::open_until(double deadline) {
  deadline_ = deadline;
  for (Worker& worker : workers_) {
    worker.resting = false;
  }
}

std::optional<double> LoadBalancer::seconds_for(const Worker& worker, double now) const {
  double collectively = 0;
  const Worker* fastest = &worker;
  for (const Worker& each : workers_) {
    if (!each.resting) {
      collectively += each.speed();
      fastest = each.speed() > fastest->speed() ? &each : fastest;
    }
  }
  const double to_the_end = static_cast<double>(kWholeRound - position_) / collectively;
  const double left = std::min(to_the_end, deadline_ - now);
  const bool is_slow = worker.speed() < fastest->speed() / 2;
  // So near the end, a slow worker would only keep the others waiting.
  if (left <= 0 || (is_slow && left < kShortestSeconds)) {
    return std::nullopt;
  }
  // One worker among many takes half of its fair share, which leaves room to correct a wrong speed.
  // A worker that does nearly all the work has nobody to wait for, and takes nearly all.
  const double share_of_due = (1 + worker.speed() / collectively) / 2;
  // A fast worker seems slower than it is on its first short ranges, so the end may be nearer.
  const double trusted = is_slow ? fastest->seconds / 2 : HUGE_VAL;
  return std::clamp(std::min(share_of_due * left, trusted), kShortestSeconds, kLongestSeconds);
}

Range LoadBalancer::next_range(std::size_t worker, double now) {
  Worker& free = workers_[worker];
  if (!free.held.empty()) {
    const auto length = static_cast<double>(free.held.to - free.held.from);
    free.length = free.length / 2 + length;
    free.seconds = free.seconds / 2 + std::max(now - free.held_since, 1e-6);
    free.longest_next = kFastestGrowth * free.length;
  }
  const std::optional<double> seconds = seconds_for(free, now);
  const double length =
      std::min({std::ceil(seconds.value_or(0) * free.speed()), std::ceil(free.longest_next),
                static_cast<double>(kWholeRound - position_)});
  free.held = {.from = position_, .to = position_ + static_cast<std::uint64_t>(length)};
  free.held_since = now;
  free.resting = free.held.empty();
  position_ = free.held.to;
  return free.held;
}

}  // namespace unscatter::mcml
