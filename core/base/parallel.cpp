#include "core/base/parallel.h"

#include <algorithm>

#include <sched.h>

#include "core/base/error.h"

namespace unscatter {

int available_cores() {
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return CPU_COUNT(&allowed);
  }
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

ThreadPool::ThreadPool(int threads) {
  for (int i = 1; i < threads; ++i) {
    workers_.emplace_back([this] { work(); });
  }
}

ThreadPool::~ThreadPool() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  work_arrived_.notify_all();
}

void ThreadPool::run(Loop& loop, const std::function<bool()>& cancelled) {
  if (cancelled && cancelled()) {
    throw Cancelled();
  }
  if (loop.count == 0) {
    return;
  }
  std::unique_lock lock(mutex_);
  loops_.push_back(&loop);
  work_arrived_.notify_all();
  while (loop.next < loop.count) {
    run_one_task(loop, lock, cancelled);
  }
  task_finished_.wait(lock, [&] { return loop.under_way == 0; });
  if (loop.failure) {
    std::rethrow_exception(loop.failure);
  }
}

void ThreadPool::run_one_task(Loop& loop, std::unique_lock<std::mutex>& lock,
                              const std::function<bool()>& cancelled) {
  const int index = loop.next++;
  if (loop.next == loop.count) {
    std::erase(loops_, &loop);
  }
  ++loop.under_way;
  lock.unlock();
  try {
    loop.task(index);
    if (cancelled && cancelled()) {
      throw Cancelled();
    }
    lock.lock();
  } catch (...) {
    lock.lock();
    loop.failure = loop.failure ? loop.failure : std::current_exception();
    loop.next = loop.count;
    std::erase(loops_, &loop);
  }
  if (--loop.under_way == 0 && loop.next == loop.count) {
    task_finished_.notify_all();
  }
}

void ThreadPool::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    work_arrived_.wait(lock, [&] { return stopping_ || !loops_.empty(); });
    if (stopping_) {
      return;
    }
    run_one_task(*loops_.front(), lock, {});
  }
}

void for_each_in_parallel(int count, const std::function<void(int)>& task,
                          const std::function<bool()>& cancelled) {
  // More would gain little, and take the cores that cameras' lines come in on.
  constexpr int kMostThreads = 8;
  ThreadPool(std::min({count, kMostThreads, available_cores()})).for_each(count, task, cancelled);
}

}  // namespace unscatter
