#pragma once

#include <mutex>
#include <utility>

#include "core/base/stopwatch.h"
#include "core/numerics/log_histogram.h"

namespace unscatter::server {

/// The durations of the last 30 to 60 seconds, far finer than Prometheus's buckets. Thread-safe.
class RecentTimes {
 public:
  struct Summary {
    double per_second;
    double median;  ///< These are NaN if there were none.
    double p99;
  };

  void add(double seconds) {
    const std::scoped_lock lock(mutex_);
    turn_over();
    newer_.add(seconds);
  }

  [[nodiscard]] Summary summary() {
    const std::scoped_lock lock(mutex_);
    turn_over();
    LogHistogram all = older_;
    all.add(newer_);
    return {.per_second = static_cast<double>(all.count()) / (older_seconds_ + age_.seconds()),
            .median = all.median(),
            .p99 = all.percentile(0.99)};
  }

 private:
  static constexpr double kHalfWindow = 30;

  void turn_over() {
    if (const double age = age_.seconds(); age > kHalfWindow) {
      older_ = std::exchange(newer_, {});
      if (age > 2 * kHalfWindow) {
        older_ = {};
      }
      older_seconds_ = std::min(age, 2 * kHalfWindow);
      age_ = {};
    }
  }

  std::mutex mutex_;
  LogHistogram older_;
  LogHistogram newer_;
  double older_seconds_ = 0;
  Stopwatch age_;  ///< Of `newer_`.
};

}  // namespace unscatter::server
