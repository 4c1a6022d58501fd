#include "server/runtime/scheduler.h"

#include <chrono>
#include <limits>

#include <fmt/format.h>

#include "core/base/error.h"
#include "server/base/ending.h"

namespace unscatter::server {
namespace {

using namespace std::chrono_literals;

constexpr Slice kAlone{.seconds = 8e-3, .longest_kernel_seconds = 8e-3};
constexpr Slice kAmongJobs{.seconds = 3e-3, .longest_kernel_seconds = 3e-3};
constexpr Slice kBesideStreams{.seconds = 3.2e-3, .longest_kernel_seconds = 0.4e-3};

/// Streams that leave no gap between their lines would otherwise stop all jobs for good.
constexpr auto kLongestYield = 30ms;
constexpr auto kCancellationPoll = 5ms;

Slice slice_for(const Scheduler::Load& load) {
  if (load.streams > 0) {
    return kBesideStreams;
  }
  return load.jobs > 1 ? kAmongJobs : kAlone;
}

}  // namespace

void Scheduler::Release::operator()(Scheduler* scheduler) const {
  const std::scoped_lock lock(scheduler->mutex_);
  scheduler->load_.*count_ -= amount_;
  scheduler->changed_.notify_all();
}

Scheduler::Ticket Scheduler::admit(int Load::* count, int amount, int limit, const char* what) {
  const std::scoped_lock lock(mutex_);
  if (load_.*count > limit - amount) {
    throw OutOfResources(fmt::format("{} of its {} {} are in use", load_.*count, limit, what));
  }
  load_.*count += amount;
  return {this, Release(count, amount)};
}

Scheduler::Ticket Scheduler::admit_stream() {
  return admit(&Load::streams, 1, limits_.max_streams, "streams");
}

Scheduler::Ticket Scheduler::admit_job() {
  return admit(&Load::jobs, 1, limits_.max_jobs, "places for jobs");
}

Scheduler::Ticket Scheduler::admit_memory(std::uint64_t bytes) {
  const std::uint64_t mebibytes = (bytes + kMebibyte - 1) / kMebibyte;
  if (std::cmp_greater(mebibytes, limits_.max_memory_mib)) {
    throw Refusal(Code::kResourceExhausted,
                  fmt::format("the request needs {} MiB of device memory, and the limit is {}; do "
                              "not try it again, but ask for less",
                              mebibytes, limits_.max_memory_mib));
  }
  return admit(&Load::memory_mib, static_cast<int>(mebibytes), limits_.max_memory_mib,
               "MiB of device memory");
}

Scheduler::Ticket Scheduler::begin_urgent() {
  return admit(&Load::urgent, 1, std::numeric_limits<int>::max(), "lines");
}

void Scheduler::take_turn(const std::function<void(const Slice&)>& work,
                          const std::function<bool()>& cancelled) {
  std::unique_lock lock(mutex_);
  const std::uint64_t turn = turns_.emplace_back(turns_asked_++);
  const auto leave = [&] {
    lock.lock();
    std::erase(turns_, turn);
    changed_.notify_all();
  };
  // Each pass ends with the lock released, since `cancelled` and `work` are the caller's code.
  const auto wait_for = [&](auto ready) {
    bool is_ready = false;
    while (!is_ready) {
      lock.lock();
      is_ready = changed_.wait_for(lock, kCancellationPoll, ready);
      lock.unlock();
      if (cancelled()) {
        throw Cancelled();
      }
    }
  };
  lock.unlock();

  try {
    wait_for([&] { return turns_.front() == turn; });
    const auto latest = std::chrono::steady_clock::now() + kLongestYield;
    wait_for([&] { return load_.urgent == 0 || std::chrono::steady_clock::now() > latest; });
    work(slice_for(load()));
  } catch (...) {
    leave();
    throw;
  }
  leave();
}

Scheduler::Load Scheduler::load() const {
  const std::scoped_lock lock(mutex_);
  Load load = load_;
  load.waiting_jobs = std::max(0, static_cast<int>(turns_.size()) - 1);
  return load;
}

}  // namespace unscatter::server
