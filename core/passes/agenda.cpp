#include "core/passes/agenda.h"

#include <algorithm>

#include "core/stopwatch.h"

namespace unscatter {

void Agenda::add(const Pass& pass, std::int64_t items, std::int64_t bytes_each) {
  if (items > 0) {
    entries_.push_back(
        {.pass = pass,
         .items = items,
         .seconds_each = static_cast<double>(bytes_each) / workspace_->bytes_per_second()});
  }
}

bool Agenda::work(const Slice& slice, StepObserver& observer) {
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
  return entries_.empty();
}

}  // namespace unscatter
