// Every pass is a kernel with a thread for each item.
#include "gpu/stream_memory.h"
#include "gpu/timeline.h"
#include "gpu/workspace.h"

namespace unscatter::gpu {
namespace {

constexpr int kPassThreads = 128;

template <class Pass>
struct Piece {
  Pass pass;
  std::int64_t first;
  std::int64_t count;
};

template <class Pass>
__global__ void __launch_bounds__(kPassThreads)
    run_pass(const __grid_constant__ Piece<Pass> piece) {
  const std::int64_t item = std::int64_t{blockIdx.x} * kPassThreads + threadIdx.x;
  if (item < piece.count) {
    piece.pass(piece.first + item);
  }
}

class CudaWorkspace final : public ordinates::Workspace {
 public:
  [[nodiscard]] Traits traits() const override {
    return {.is_wide = true, .bytes_per_second = 1e12};
  }

  void run(const ordinates::Pass& pass, std::int64_t first, std::int64_t count,
           StepObserver& observer) override {
    if (launched_ == Timeline::kMaxSteps) {
      wait(observer);
    }
    std::visit([&](const auto& each) { launch(each, first, count); }, pass);
    ++launched_;
  }

  void wait(StepObserver& observer) override {
    launched_ = 0;
    timeline_.wait(observer);
  }

 private:
  template <class Pass>
  void launch(const Pass& pass, std::int64_t first, std::int64_t count) {
    const auto blocks = static_cast<unsigned>((count + kPassThreads - 1) / kPassThreads);
    timeline_.launch(Pass::kStep, run_pass<Pass>, {.blocks = blocks, .threads = kPassThreads},
                     Piece<Pass>{.pass = pass, .first = first, .count = count});
  }

  void* allocate_bytes(std::size_t bytes) override { return memory_.allocate<std::byte>(bytes); }

  void upload(void* device, std::span<const std::byte> host) override {
    memory_.write(static_cast<std::byte*>(device), host);
  }

  void download(std::span<double> host, const double* device) override {
    const std::vector<double> values = memory_.read(device, host.size());
    std::copy(values.begin(), values.end(), host.begin());
  }

  Timeline timeline_{Priority::kBatch};
  StreamMemory memory_{timeline_.stream()};
  std::size_t launched_ = 0;
};

}  // namespace

std::unique_ptr<ordinates::Workspace> make_workspace() {
  return std::make_unique<CudaWorkspace>();
}

}  // namespace unscatter::gpu
