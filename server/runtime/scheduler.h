#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "core/device/job.h"
#include "server/base/limits.h"

namespace unscatter::server {

/// Shares one device between real-time streams and batch jobs.
///
/// Real-time work never waits for the scheduler. Jobs take turns of one slice each, in the order in
/// which they asked. A turn begins only while no real-time work is under way, and while a stream is
/// open its kernels are short, since a line that arrives meanwhile has to wait for one to end.
/// Thread-safe, and must outlive its tickets.
class Scheduler {
 public:
  struct Load {
    int streams = 0;
    int jobs = 0;
    int urgent = 0;  ///< Lines or frames under way.
    int waiting_jobs = 0;
    int memory_mib = 0;
  };

  /// Holds a place until it is destroyed.
  class Release {
   public:
    explicit Release(int Load::* count = nullptr, int amount = 0)
        : count_(count), amount_(amount) {}
    void operator()(Scheduler* scheduler) const;

   private:
    int Load::* count_;
    int amount_;
  };
  using Ticket = std::unique_ptr<Scheduler, Release>;

  explicit Scheduler(const Limits& limits) : limits_(limits) {}

  /// Both throw OutOfResources if the limit is reached.
  [[nodiscard]] Ticket admit_stream();
  [[nodiscard]] Ticket admit_job();

  /// To be taken before allocating on the device. Throws OutOfResources if there is no room now,
  /// and Refusal if there never will be.
  [[nodiscard]] Ticket admit_memory(std::uint64_t bytes);

  /// To be held from a line's arrival until its result is there.
  [[nodiscard]] Ticket begin_urgent();

  /// Waits for a turn, and calls `work` in it on this thread. Throws Cancelled instead as soon as
  /// `cancelled` says so, which is asked every few milliseconds.
  void take_turn(const std::function<void(const Slice&)>& work,
                 const std::function<bool()>& cancelled);

  [[nodiscard]] Load load() const;

 private:
  Ticket admit(int Load::* count, int amount, int limit, const char* what);

  Limits limits_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Load load_;
  std::deque<std::uint64_t> turns_;  ///< The first is being taken, or is next.
  std::uint64_t turns_asked_ = 0;
};

}  // namespace unscatter::server
