#include "core/device/pass_queue.h"

#include <algorithm>

#include "core/base/stopwatch.h"

namespace unscatter {

void PassQueue::add(const Pass& pass, std::int64_t items, std::int64_t bytes_each,
                    std::int64_t operations_each) {
  if (items > 0) {
    const Hardware hardware = workspace_->hardware();
    const double seconds =
        std::max(static_cast<double>(bytes_each) / hardware.bytes_per_second,
                 static_cast<double>(operations_each) / hardware.operations_per_second);
    entries_.push_back({.pass = pass, .items = items, .seconds_each = seconds});
    seconds_added_ += static_cast<double>(items) * seconds;
  }
}

bool PassQueue::work(const Slice& slice, StepObserver& observer) {
  const Stopwatch stopwatch;
  const double longest = std::min(slice.seconds, slice.longest_kernel_seconds);
  // A device that runs behind the host is not seen by the clock, so the guesses are summed too.
  double guessed = 0;
  while (!entries_.empty()) {
    Entry& entry = entries_.front();
    const auto count = static_cast<std::int64_t>(std::clamp(
        longest / entry.seconds_each, 1.0, static_cast<double>(entry.items - entry.done)));
    workspace_->run(entry.pass, entry.done, count);
    guessed += static_cast<double>(count) * entry.seconds_each;
    entry.done += count;
    if (entry.done == entry.items) {
      entries_.pop_front();
    }
    if (std::max(guessed, stopwatch.seconds()) >= slice.seconds) {
      break;
    }
  }
  workspace_->wait(observer);
  seconds_done_ = entries_.empty() ? seconds_added_ : seconds_done_ + guessed;
  return entries_.empty();
}

void PassQueue::start_all() const {
  for (const Entry& entry : entries_) {
    workspace_->run(entry.pass, 0, entry.items);
  }
}

Progress PassQueue::progress() const {
  return {.done = static_cast<std::uint64_t>(1e6 * seconds_done_),
          .total = static_cast<std::uint64_t>(1e6 * seconds_added_)};
}

}  // namespace unscatter
