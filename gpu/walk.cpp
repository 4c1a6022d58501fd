#include "gpu/walk.h"

#include <algorithm>
#include <cmath>

#include "gpu/stream_memory.h"
#include "gpu/walk_kernel.h"

namespace unscatter::gpu {
namespace {

class Walk final : public mcml::Walk {
 public:
  Walk(const mcml::Batch& batch, const WalkDevice& device)
      : device_(device),
        words_(batch.words),
        work_{.tables = {.seed = batch.seed,
                         .run_parameters = memory_.copy_of(batch.run_parameters),
                         .media = memory_.copy_of(batch.media),
                         .fibres = memory_.copy_of(batch.fibres)},
              .runs = static_cast<int>(batch.runs.size()),
              .reserved = memory_.zeros<std::uint64_t>(batch.runs.size()),
              .tallies = memory_.zeros<std::uint64_t>(batch.words),
              .status = memory_.zeros<WalkStatus>(1),
              .block_runs = memory_.zeros<int>(device.resident_blocks),
              .walkers = memory_.allocate<Walker>(device.resident_blocks * kWalkThreads),
              .paths = memory_.allocate<mcml::Paths<float>>(device.resident_blocks * kWalkThreads)},
        assignments_(memory_.allocate<mcml::Assignment>(batch.runs.size())) {
    work_.assignments = assignments_;
  }

  void assign(std::span<const mcml::Assignment> assignments) override {
    memory_.write(assignments_, assignments);
    memory_.clear(work_.reserved, assignments.size());
    memory_.clear(work_.status, 1);
    progress_ = {};
    std::uint64_t blocks = 0;
    for (const mcml::Assignment& assignment : assignments) {
      progress_.total += assignment.photons();
      blocks += (assignment.photons() + kWalkThreads - 1) / kWalkThreads;
    }
    blocks_ = static_cast<int>(std::clamp<std::uint64_t>(blocks, 1, device_.resident_blocks));
  }

  bool advance(const Slice& slice, StepObserver& observer) override {
    // Several launches are queued at once, so that the device does not wait for the host between.
    const double launches = std::clamp<double>(
        std::round(slice.seconds / slice.longest_kernel_seconds), 1, Timeline::kUsualSteps);
    const double seconds = std::min({slice.seconds, slice.longest_kernel_seconds, 1.0});
    work_.cycles = static_cast<std::uint32_t>(seconds * device_.cycles_per_second);
    for (int launch = 0; launch < launches; ++launch) {
      launch_walk(timeline_, work_, blocks_);
    }
    timeline_.wait(observer);
    const WalkStatus status = memory_.read(work_.status, 1).front();
    progress_.done = status.reserved;
    return progress_.done == progress_.total && status.busy_blocks == 0;
  }

  [[nodiscard]] Progress progress() const override { return progress_; }

  std::vector<std::uint64_t> tallies() override { return memory_.read(work_.tallies, words_); }

 private:
  WalkDevice device_;
  std::size_t words_;
  Timeline timeline_{Priority::kBatch};
  StreamMemory memory_{timeline_.stream()};
  WalkWork work_;
  mcml::Assignment* assignments_;
  int blocks_ = 0;
  Progress progress_;
};

}  // namespace

std::unique_ptr<mcml::Walk> make_walk(const mcml::Batch& batch, const WalkDevice& device) {
  return std::make_unique<Walk>(batch, device);
}

}  // namespace unscatter::gpu
