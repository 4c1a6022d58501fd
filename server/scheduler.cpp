#include "server/scheduler.h"

#include <chrono>
#include <limits>

#include <fmt/format.h>

#include "core/error.h"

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
  --(scheduler->load_.*count_);
  scheduler->changed_.notify_all();
}

Scheduler::Ticket Scheduler::admit(int Load::* count, int limit, const char* what) {
  const std::scoped_lock lock(mutex_);
  if (load_.*count >= limit) {
    throw OutOfResources(
        fmt::format("all of this server's {} {} are in use; try again later", limit, what));
  }
  ++(load_.*count);
  return {this, Release(count)};
}

Scheduler::Ticket Scheduler::admit_stream() {
  return admit(&Load::streams, limits_.max_streams, "streams");
}

Scheduler::Ticket Scheduler::admit_job() {
  return admit(&Load::jobs, limits_.max_jobs, "places for jobs");
}

Scheduler::Ticket Scheduler::begin_urgent() {
  return admit(&Load::urgent, std::numeric_limits<int>::max(), "lines");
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
  return load_;
}

}  // namespace unscatter::server
