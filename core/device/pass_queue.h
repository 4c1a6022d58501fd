#pragma once

#include <deque>

#include "core/device/workspace.h"

namespace unscatter {

/// Passes that wait to be run, which it cuts into pieces that fit a slice.
class PassQueue {
 public:
  explicit PassQueue(Workspace& workspace) : workspace_(&workspace) {}

  /// `bytes_each` is about what an item reads and writes. Operations count only if they take
  /// longer. A pass with neither is never cut.
  void add(const Pass& pass, std::int64_t items, std::int64_t bytes_each = 0,
           std::int64_t operations_each = 0);

  /// Runs passes for about a slice, and waits for them. True if none is left.
  bool work(const Slice& slice, StepObserver& observer);

  /// In place of `work`, for real-time work: starts all passes whole, and keeps them for next time.
  void start_all() const;

  /// In the microseconds that the passes were guessed to take.
  [[nodiscard]] Progress progress() const;

 private:
  struct Entry {
    Pass pass;
    std::int64_t items;
    double seconds_each;
    std::int64_t done = 0;
  };

  Workspace* workspace_;
  std::deque<Entry> entries_;
  double seconds_added_ = 0;
  double seconds_done_ = 0;
};

}  // namespace unscatter
