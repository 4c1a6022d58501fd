#pragma once

#include "core/device/workspace.h"
#include "gpu/kernels.h"

namespace unscatter::gpu {

/// What the workspaces of one GPU share.
struct Card {
  const KernelTable<Code>* kernels;
  bool has_memory_pools = false;
  Hardware hardware{};
};

/// A CUDA stream. Its memory is allocated, copied and freed in the stream's order, since cudaFree
/// would wait for every stream and hold the cameras up. Only a GPU without memory pools must bear
/// that.
class CudaWorkspace final : public Workspace {
 public:
  /// Measures the card's speed, and lets its pool keep some of what jobs free, so that the next one
  /// starts at once.
  static void prepare(Card& card, int multiprocessors, double cycles_per_second);

  CudaWorkspace(const Card& card, Priority priority) : card_(&card), timeline_(priority) {}
  ~CudaWorkspace() override;

  [[nodiscard]] Hardware hardware() const override { return card_->hardware; }
  void run(const Pass& pass, std::int64_t first, std::int64_t count) override;
  void follow(const Workspace& earlier) override;
  void wait(StepObserver& observer) override;

  /// For a kernel that is no pass.
  Timeline& timeline() { return timeline_; }

 private:
  void* allocate_bytes(std::size_t bytes) override;
  void* stage_bytes(void* device, std::size_t bytes) override;
  void start_copy(const char* step, void* to, const void* from, std::size_t bytes) override;
  void fill_bytes(void* device, std::size_t bytes, std::uint8_t byte) override;
  void copy(void* to, const void* from, std::size_t bytes) override;

  const Card* card_;
  std::vector<void*> blocks_;
  std::vector<PinnedMemory> staged_;
  Event followed_ = make_event();
  Timeline timeline_;  ///< Last, so that it drains before the pinned memory goes.
};

}  // namespace unscatter::gpu
