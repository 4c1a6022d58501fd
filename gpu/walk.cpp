#include "gpu/walk.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "gpu/walk_kernel.h"
#include "gpu/workspace.h"

namespace unscatter::gpu {
namespace {

class Walk final : public mcml::Walk {
 public:
  Walk(const mcml::Batch& batch, const WalkDevice& device, const Card& card)
      : device_(device),
        batch_(&batch),
        workspace_(card, Priority::kBatch),
        work_{.tables = {.run_parameters = workspace_.copy_of(batch.run_parameters),
                         .media = workspace_.copy_of(batch.media),
                         .quantiles = workspace_.copy_of(batch.quantiles),
                         .fibres = workspace_.copy_of(batch.fibres),
                         .numbers = workspace_.copy_of(batch.numbers),
                         .windows = workspace_.copy_of(batch.windows),
                         .residuals = workspace_.copy_of(batch.residuals)},
              .runs = static_cast<int>(batch.runs.size()),
              .reserved = workspace_.zeros<std::uint64_t>(batch.runs.size()),
              .tallies = workspace_.zeros<std::uint64_t>(batch.words),
              .status = workspace_.zeros<WalkStatus>(1),
              .block_runs = workspace_.zeros<int>(device.resident_blocks),
              .walkers = workspace_.allocate<Walker>(threads()),
              .paths = workspace_.allocate<mcml::PathsByDepth<float>>(threads()),
              .scratch = workspace_.allocate<float>(threads() * batch.scratch_size())},
        assignments_(workspace_.allocate<mcml::Assignment>(batch.runs.size())) {
    work_.assignments = assignments_;
  }

  void assign(std::span<const mcml::Assignment> assignments) override {
    workspace_.write(assignments_, assignments);
    workspace_.clear(work_.reserved, assignments.size());
    workspace_.clear(work_.status, 1);
    progress_ = {};
    shares_.clear();
    for (std::size_t run = 0; run < assignments.size(); ++run) {
      if (const std::uint64_t photons = assignments[run].photons(); photons > 0) {
        const mcml::RunParameters& parameters = batch_->run_parameters[run];
        Share& share = shares_[parameters.walk];
        share.photons += photons;
        share.blocks += (photons + kWalkThreads - 1) / kWalkThreads;
        share.path_layers = std::max(share.path_layers, parameters.details.paths.layers());
        share.words = std::max(share.words, parameters.words);
        progress_.total += photons;
      }
    }
    finished_photons_ = 0;
  }

  bool advance(const Slice& slice, StepObserver& observer) override {
    if (shares_.empty()) {
      return true;
    }
    const auto [walk, share] = *shares_.begin();
    work_.walk = walk;
    work_.path_layers = share.path_layers;
    work_.words = share.words;
    const auto blocks =
        static_cast<int>(std::min<std::uint64_t>(share.blocks, device_.resident_blocks));
    // Several launches are queued at once, so that the device does not wait for the host between.
    const double launches = std::clamp<double>(
        std::round(slice.seconds / slice.longest_kernel_seconds), 1, Timeline::kUsualSteps);
    const double seconds = std::min({slice.seconds, slice.longest_kernel_seconds, 1.0});
    work_.cycles = static_cast<std::uint32_t>(seconds * device_.cycles_per_second);
    for (int launch = 0; launch < launches; ++launch) {
      launch_walk(workspace_.timeline(), work_, blocks);
    }
    workspace_.wait(observer);
    const WalkStatus status = workspace_.read(work_.status, 1).front();
    progress_.done = status.reserved;
    if (progress_.done == finished_photons_ + share.photons && status.busy_blocks == 0) {
      finished_photons_ = progress_.done;
      shares_.erase(walk);
    }
    return shares_.empty();
  }

  [[nodiscard]] Progress progress() const override { return progress_; }

  std::vector<std::uint64_t> tallies() override {
    return workspace_.read(work_.tallies, batch_->words);
  }

 private:
  /// The assignments that one kernel walks.
  struct Share {
    std::uint64_t photons = 0;
    std::uint64_t blocks = 0;
    int path_layers = 0;
    std::uint32_t words = 0;
  };

  [[nodiscard]] std::size_t threads() const { return device_.resident_blocks * kWalkThreads; }

  WalkDevice device_;
  const mcml::Batch* batch_;
  CudaWorkspace workspace_;
  WalkWork work_;
  mcml::Assignment* assignments_;
  std::map<int, Share> shares_;  ///< By place in mcml::kWalks. They are walked in turn.
  std::uint64_t finished_photons_ = 0;
  Progress progress_;
};

}  // namespace

std::unique_ptr<mcml::Walk> make_walk(const mcml::Batch& batch, const WalkDevice& device,
                                      const Card& card) {
  return std::make_unique<Walk>(batch, device, card);
}

}  // namespace unscatter::gpu
