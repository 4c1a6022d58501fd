#include "cpu/thread_pool.h"

#include <algorithm>

#include <sched.h>

namespace unscatter::cpu {

int available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return CPU_COUNT(&allowed);
  }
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

void ThreadPool::run(Loop& loop) {
  if (loop.count == 0) {
    return;
  }
  std::unique_lock lock(mutex_);
  loops_.push_back(&loop);
  work_arrived_.notify_all();
  while (loop.next < loop.count) {
    run_one_task(loop, lock);
  }
  loop_finished_.wait(lock, [&] { return loop.unfinished == 0; });
}

void ThreadPool::run_one_task(Loop& loop, std::unique_lock<std::mutex>& lock) {
  const int index = loop.next++;
  if (loop.next == loop.count) {
    std::erase(loops_, &loop);
  }
  lock.unlock();
  loop.task(index);
  lock.lock();
  if (--loop.unfinished == 0) {
    loop_finished_.notify_all();
  }
}

void ThreadPool::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    work_arrived_.wait(lock, [&] { return stopping_ || !loops_.empty(); });
    if (stopping_) {
      return;
    }
    run_one_task(*loops_.front(), lock);
  }
}

}  // namespace unscatter::cpu
