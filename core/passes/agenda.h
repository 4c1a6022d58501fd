#pragma once

#include <deque>

#include "core/job.h"
#include "core/passes/workspace.h"

namespace unscatter {

/// Passes that wait to be run, which it cuts into pieces that fit a slice.
class Agenda {
 public:
  explicit Agenda(Workspace& workspace) : workspace_(&workspace) {}

  /// `bytes_each` is about what an item reads and writes.
  void add(const Pass& pass, std::int64_t items, std::int64_t bytes_each);

  /// Runs passes for about a slice, and waits for them. True if none is left.
  bool work(const Slice& slice, StepObserver& observer);

 private:
  struct Entry {
    Pass pass;
    std::int64_t items;
    double seconds_each;
    std::int64_t done = 0;
  };

  Workspace* workspace_;
  std::deque<Entry> entries_;
};

}  // namespace unscatter
