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

void Timeline::upload(void* device, const void* host, std::size_t bytes) {
  begin(Step::kUpload);
  end(Step::kUpload, cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream_.get()));
}

void Timeline::download(void* host, const void* device, std::size_t bytes) {
  begin(Step::kDownload);
  end(Step::kDownload, cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream_.get()));
}

void Timeline::begin(Step step) {
  if (count_ == 0) {
    check(cudaEventRecord(events_[0].get(), stream_.get()), "recording an event");
  }
  if (count_ == steps_.size()) {
    events_.push_back(make_event());
    steps_.emplace_back();
  }
  steps_[count_] = step;
  nvtxRangePushA(info(step).name);
}

void Timeline::end(Step step, cudaError_t status) {
  nvtxRangePop();
  check(status, info(step).name);
  check(cudaEventRecord(events_[++count_].get(), stream_.get()), "recording an event");
}

void Timeline::wait(StepObserver& observer) {
  const std::size_t count = std::exchange(count_, 0);
  check(cudaEventSynchronize(events_[count].get()), "running kernels");
  for (std::size_t i = 0; i < count; ++i) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, events_[i].get(), events_[i + 1].get()),
          "reading a step's time");
    observer.record(steps_[i], 1e-3 * milliseconds);
  }
}

}  // namespace unscatter::gpu
