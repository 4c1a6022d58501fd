#include "server/streams/real_time_stream.h"

#include "core/base/error.h"
#include "server/monitoring/step_clock.h"

namespace unscatter::server {

RealTimeStream::RealTimeStream(Resources& resources, Call& call, Feed feed, int slots)
    : resources_(&resources), call_(&call), feed_(feed), urgency_(slots), pipeline_(slots) {}

std::optional<int> RealTimeStream::take_slot(bool may_skip, const Stopwatch& since_arrival) {
  const std::optional<int> slot =
      may_skip ? pipeline_.try_acquire_slot() : pipeline_.acquire_slot();
  if (slot) {
    resources_->metrics.record_wait(Queue::kLines, since_arrival.seconds());
    urgency_[*slot] = resources_->scheduler.begin_urgent();
  }
  return slot;
}

void RealTimeStream::answer(Started work) {
  pipeline_.queue([this, work = std::move(work)] { finish(work); });
}

void RealTimeStream::answer(Pipeline::Answer send) {
  pipeline_.queue([this, send = std::move(send)] {
    if (!failed_) {
      send();
    }
  });
}

void RealTimeStream::finish(const Started& work) {
  StepClock clock(resources_->metrics);
  try {
    throw_if_failed();
    work.finish(clock);
  } catch (const std::exception&) {
    // The reading thread may be waiting for the client, and so cannot end the call itself.
    call_->end(resources_->current_ending());
    failed_ = true;
  }
  urgency_[work.slot].reset();
  pipeline_.release_slot(work.slot);
  if (failed_) {
    return;
  }
  v1::LineTiming timing;
  timing.set_kernel_seconds(clock.kernel_seconds());
  timing.set_device_seconds(clock.device_seconds());
  timing.set_server_seconds(work.since_arrival.seconds());
  const bool late = feed_ != Feed::kSkinFrames &&
                    timing.server_seconds() > resources_->options.line_deadline.count();
  resources_->metrics.record_duration(feed_, timing.server_seconds(), late);
  call_->count_line(late);
  work.send(timing);
}

void RealTimeStream::wait_until_idle() {
  pipeline_.wait_until_idle();
  throw_if_failed();
}

void RealTimeStream::throw_if_failed() const {
  if (failed_) {
    throw Cancelled();
  }
}

}  // namespace unscatter::server
