#include "gpu/timeline.h"

#include <utility>

#include <nvtx3/nvToolsExt.h>

namespace unscatter::gpu {

Timeline::Timeline(Priority priority)
    : stream_(make_stream(priority)), events_(kUsualSteps + 1), steps_(kUsualSteps) {
  for (Event& event : events_) {
    event = make_event();
  }
}

Timeline::~Timeline() {
  cudaStreamSynchronize(stream_.get());
}

void Timeline::copy(const char* step, void* to, const void* from, std::size_t bytes) {
  begin(step);
  end(step, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()));
}

void Timeline::begin(const char* step) {
  if (count_ == 0) {
    check(cudaEventRecord(events_[0].get(), stream_.get()), "recording an event");
  }
  if (count_ == steps_.size()) {
    events_.push_back(make_event());
    steps_.emplace_back();
  }
  steps_[count_] = step;
  nvtxRangePushA(step);
}

void Timeline::end(const char* step, cudaError_t status) {
  nvtxRangePop();
  check(status, step);
  check(cudaEventRecord(events_[++count_].get(), stream_.get()), "recording an event");
}

void Timeline::wait(StepObserver& observer) {
  const std::size_t count = std::exchange(count_, 0);
  check(cudaStreamSynchronize(stream_.get()), "running kernels");
  for (std::size_t i = 0; i < count; ++i) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, events_[i].get(), events_[i + 1].get()),
          "reading a step's time");
    observer.record(steps_[i], 1e-3 * milliseconds);
  }
}

}  // namespace unscatter::gpu
