#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>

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
    int host_mib = 0;  ///< Of that.
    int opening = 0;   ///< Streams whose plans are being made.
  };

  /// Holds a place until it is destroyed.
  using Ticket = std::unique_ptr<Scheduler, std::function<void(Scheduler*)>>;

  explicit Scheduler(const Limits& limits) : limits_(limits) {}

  /// These throw OutOfResources if the limit is reached.
  [[nodiscard]] Ticket admit_stream();
  /// One client gets at most three quarters of the places.
  [[nodiscard]] Ticket admit_job(const std::string& client = "");

  /// To be taken before allocating on the device. Throws OutOfResources if there is no room now,
  /// and Refusal if there never will be.
  [[nodiscard]] Ticket admit_memory(std::uint64_t bytes);
  /// The same for the host. Under a mebibyte is not counted.
  [[nodiscard]] Ticket admit_host_memory(std::uint64_t bytes);

  /// To be held while a stream's plan is made.
  [[nodiscard]] Ticket begin_opening();

  /// To be held from a line's arrival until its result is there.
  [[nodiscard]] Ticket begin_urgent();

  /// Waits for a turn, and calls `work` in it on this thread. Throws Cancelled instead as soon as
  /// `cancelled` says so, which is asked every few milliseconds.
  void take_turn(const std::function<void(const Slice&)>& work,
                 const std::function<bool()>& cancelled);

  /// The same for the host's cores, on which jobs make their plans. A stream that is opening
  /// passes.
  void take_host_turn(const std::function<void()>& work, const std::function<bool()>& cancelled);

  [[nodiscard]] Load load() const;

 private:
  struct Turns {
    std::deque<std::uint64_t> asked;  ///< The first is being taken, or is next.
    int Load::* yields_to;
    std::chrono::milliseconds
        longest_yield;  ///< Or real-time work without gaps would stop all jobs.
  };

  Ticket admit(int Load::* count, int amount, int limit, const char* what);
  Ticket admit_mebibytes(int Load::* count, std::uint64_t mebibytes, int limit);
  void take_turn(Turns& turns, const std::function<void()>& work,
                 const std::function<bool()>& cancelled);

  Limits limits_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Load load_;
  std::multiset<std::string> clients_;  ///< One for each job.
  Turns device_{.yields_to = &Load::urgent, .longest_yield = std::chrono::milliseconds(30)};
  Turns host_{.yields_to = &Load::opening, .longest_yield = std::chrono::seconds(1)};
  std::uint64_t turns_asked_ = 0;
};

}  // namespace unscatter::server
