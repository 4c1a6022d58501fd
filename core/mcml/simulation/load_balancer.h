// How a round's photons are shared among devices of any speed. Nothing here changes a result: it
// only decides who walks which photons.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/mcml/run_parameters.h"

namespace unscatter::mcml {

/// A round is measured from 0 to this.
inline constexpr std::uint64_t kWholeRound = std::uint64_t{1} << 29U;

/// A piece of a round. It takes the same share of every run, so that pieces of one length cost the
/// same however the runs differ.
struct Range {
  std::uint64_t from = 0;
  std::uint64_t to = 0;

  [[nodiscard]] bool empty() const { return from == to; }
};

/// The range's photons in each run. Ranges that tile a round give each of its photons once.
std::vector<Assignment> photons_in(std::span<const Assignment> round, Range range);

std::uint64_t count_photons(std::span<const Assignment> assignments);

/// Assigns a round's ranges in order, to whichever worker is free (guided self-scheduling). It
/// learns each worker's speed from when it asks again, and shortens the ranges toward the end so
/// that all finish together. Times are in seconds, on a clock that may start again at each
/// `open_until`. For one thread at a time.
class LoadBalancer {
 public:
  /// A range ends with its device half idle, waiting for the last photons, so it should be long.
  /// But a job that is told to stop has only a second or so to finish it.
  static constexpr double kLongestSeconds = 0.25;
  static constexpr double kShortestSeconds = 0.002;

  /// `first_photons` has, for each worker, the fewest photons that keep its device busy.
  LoadBalancer(std::span<const std::uint64_t> first_photons, std::uint64_t round_photons,
               std::uint64_t from);

  /// All workers are to be done by about `deadline`, even if the round is not.
  void open_until(double deadline);
  void close() { deadline_ = -HUGE_VAL; }

  /// The next range for a worker that has finished its last. An empty range means that the worker
  /// gets no more until the next `open_until`.
  Range next_range(std::size_t worker, double now);

  /// All of the round before this position has been assigned.
  [[nodiscard]] std::uint64_t position() const { return position_; }

 private:
  struct Worker {
    /// Exponentially weighted sums over its ranges: each counts half as much as the next.
    double length;
    double seconds;
    double longest_next;
    Range held;
    double held_since = 0;
    bool resting = false;

    [[nodiscard]] double speed() const { return length / seconds; }
  };

  [[nodiscard]] std::optional<double> seconds_for(const Worker& worker, double now) const;

  std::vector<Worker> workers_;
  std::uint64_t position_;
  double deadline_ = HUGE_VAL;
};

}  // namespace unscatter::mcml
