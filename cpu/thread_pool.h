#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace unscatter::cpu {

/// The cores that this process may use.
int available_cores();

/// Spreads loops over a fixed set of threads. Loops from several callers are served oldest first.
class ThreadPool {
 public:
  /// The caller of a loop works on it too, and counts among `threads`.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  [[nodiscard]] int threads() const { return static_cast<int>(workers_.size()) + 1; }

  /// Calls `task(i)` for each i below `count`, and returns when all have returned. Tasks must not
  /// throw.
  template <class Task>
  void for_each(int count, const Task& task) {
    // A std::function holds a reference wrapper without allocating.
    Loop loop{.task = std::cref(task), .count = count, .unfinished = count};
    run(loop);
  }

 private:
  struct Loop {
    std::function<void(int)> task;
    int count;
    int unfinished;
    int next = 0;
  };

  void run(Loop& loop);
  void run_one_task(Loop& loop, std::unique_lock<std::mutex>& lock);
  void work();

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable loop_finished_;
  std::vector<Loop*> loops_;  ///< Those with tasks that nobody has begun.
  bool stopping_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace unscatter::cpu
