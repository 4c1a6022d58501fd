#pragma once

#include <atomic>

#include "server/runtime/pipeline.h"
#include "server/runtime/resources.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::server {

/// What the sessions of lines and of frames share: an engine's slots, their standing with the
/// scheduler, answers in order, their timing, and the call's end if the device fails. A session
/// destroys it before anything that its answers use.
class RealTimeStream {
 public:
  /// Work that has been started in a slot. Both functions run on the pipeline's thread.
  struct Started {
    int slot;
    Stopwatch since_arrival;
    /// Waits for the engine, and copies the result out of the slot.
    std::function<void(StepObserver&)> finish;
    /// Unless that or anything before it has failed.
    std::function<void(const v1::LineTiming&)> send;
  };

  RealTimeStream(Resources& resources, Call& call, Feed feed, int slots);

  /// A slot for what arrived then. While all are busy it waits, or if it `may_skip` gives none.
  std::optional<int> take_slot(bool may_skip, const Stopwatch& since_arrival);

  void answer(Started work);
  /// For a reply that needs no slot.
  void answer(Pipeline::Answer send);

  void wait_until_idle();

  /// Throws Cancelled once the engine must not be used any more.
  void throw_if_failed() const;

 private:
  void finish(const Started& work);

  Resources* resources_;
  Call* call_;
  Feed feed_;
  std::atomic<bool> failed_ = false;
  std::vector<Scheduler::Ticket> urgency_;  ///< Held by busy slots.
  Pipeline pipeline_;                       ///< Last, since its answers use the rest.
};

}  // namespace unscatter::server
