#include "gpu/walk.h"

#include <algorithm>
#include <cmath>

#include "gpu/walk_kernel.h"
#include "gpu/workspace.h"

namespace unscatter::gpu {
namespace {

class Walk final : public mcml::Walk {
 public:
  Walk(const mcml::Batch& batch, const WalkDevice& device, const Card& card)
      : device_(device),
        words_(batch.words),
        workspace_(card, Priority::kBatch),
        work_{.tables = {.seed = batch.seed,
                         .run_parameters = workspace_.copy_of(batch.run_parameters),
                         .media = workspace_.copy_of(batch.media),
                         .fibres = workspace_.copy_of(batch.fibres)},
              .runs = static_cast<int>(batch.runs.size()),
              .reserved = workspace_.zeros<std::uint64_t>(batch.runs.size()),
              .tallies = workspace_.zeros<std::uint64_t>(batch.words),
              .status = workspace_.zeros<WalkStatus>(1),
              .block_runs = workspace_.zeros<int>(device.resident_blocks),
              .walkers = workspace_.allocate<Walker>(device.resident_blocks * kWalkThreads),
              .paths =
                  workspace_.allocate<mcml::Paths<float>>(device.resident_blocks * kWalkThreads)},
        assignments_(workspace_.allocate<mcml::Assignment>(batch.runs.size())) {
    work_.assignments = assignments_;
  }

  void assign(std::span<const mcml::Assignment> assignments) override {
    workspace_.write(assignments_, assignments);
    workspace_.clear(work_.reserved, assignments.size());
    workspace_.clear(work_.status, 1);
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
      launch_walk(workspace_.timeline(), work_, blocks_);
    }
    workspace_.wait(observer);
    const WalkStatus status = workspace_.read(work_.status, 1).front();
    progress_.done = status.reserved;
    return progress_.done == progress_.total && status.busy_blocks == 0;
  }

  [[nodiscard]] Progress progress() const override { return progress_; }

  std::vector<std::uint64_t> tallies() override { return workspace_.read(work_.tallies, words_); }

 private:
  WalkDevice device_;
  std::size_t words_;
  CudaWorkspace workspace_;
  WalkWork work_;
  mcml::Assignment* assignments_;
  int blocks_ = 0;
  Progress progress_;
};

}  // namespace

std::unique_ptr<mcml::Walk> make_walk(const mcml::Batch& batch, const WalkDevice& device,
                                      const Card& card) {
  return std::make_unique<Walk>(batch, device, card);
}

}  // namespace unscatter::gpu
