#include "core/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "core/base/error.h"

namespace unscatter {

void for_each_in_parallel(int count, const std::function<void(int)>& task,
                          const std::function<bool()>& cancelled) {
  // More would gain little, and take the cores that cameras' lines come in on.
  constexpr int kMostThreads = 8;
  const int threads =
      std::min({count, kMostThreads, static_cast<int>(std::thread::hardware_concurrency())});

  std::atomic<int> next = 0;
  const auto work = [&](const std::function<bool()>& stop) {
    try {
      for (int i = next++; i < count; i = next++) {
        task(i);
        if (stop && stop()) {
          throw Cancelled();
        }
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  if (cancelled && cancelled()) {
    throw Cancelled();
  }
  std::vector<std::future<void>> helpers;
  for (int i = 1; i < threads; ++i) {
    helpers.push_back(std::async(std::launch::async, work, nullptr));
  }
  work(cancelled);
  for (std::future<void>& helper : helpers) {
    helper.get();
  }
}

}  // namespace unscatter
