// Every pass is a kernel, with a thread or a team for each item.
#include "gpu/stream_memory.h"
#include "gpu/team.cuh"
#include "gpu/timeline.h"
#include "gpu/workspace.h"

namespace unscatter::gpu {
namespace {

template <class Kind>
struct Piece {
  Kind pass;
  std::int64_t first;
  std::int64_t count;
};

template <class Kind>
constexpr int kItemThreads = 1;
template <TeamPass Kind>
constexpr int kItemThreads<Kind> = Kind::kTeam;

template <class Kind>
constexpr int kBlockThreads = kItemThreads<Kind> > kWarp ? kItemThreads<Kind> : 128;

template <class Kind>
constexpr int kBlockItems = kBlockThreads<Kind> / kItemThreads<Kind>;

template <class Kind>
__global__ void __launch_bounds__(kBlockThreads<Kind>)
    run_pass(const __grid_constant__ Piece<Kind> piece) {
  const std::int64_t item =
      std::int64_t{blockIdx.x} * kBlockItems<Kind> + threadIdx.x / kItemThreads<Kind>;
  if (item >= piece.count) {
    return;
  }
  if constexpr (!TeamPass<Kind>) {
    piece.pass(piece.first + item);
  } else if constexpr (Kind::kTeam == kWarp) {
    piece.pass(piece.first + item, WarpTeam());
  } else {
    piece.pass(piece.first + item, BlockTeam<Kind::kTeam>());
  }
}

template <class... Kinds>
void load_all(const std::variant<Kinds...>* /*passes*/) {
  (load_kernel(run_pass<Kinds>), ...);
}

class CudaWorkspace final : public Workspace {
 public:
  explicit CudaWorkspace(Priority priority) : timeline_(priority) {}
  ~CudaWorkspace() override { cudaStreamSynchronize(timeline_.stream()); }

  [[nodiscard]] Effort speed() const override { return {.bytes = 1e12, .operations = 2e13}; }

  void run(const Pass& pass, std::int64_t first, std::int64_t count) override {
    std::visit([&](const auto& each) { launch(each, first, count); }, pass);
  }

  void upload(void* device, const void* staged, std::size_t bytes) override {
    timeline_.upload(device, staged, bytes);
  }

  void download(void* staged, const void* device, std::size_t bytes) override {
    timeline_.download(staged, device, bytes);
  }

  void wait(StepObserver& observer) override {
    timeline_.wait(observer);
    memory_.wait();
  }

 private:
  template <class Kind>
  void launch(const Kind& pass, std::int64_t first, std::int64_t count) {
    const auto blocks = static_cast<unsigned>((count + kBlockItems<Kind> - 1) / kBlockItems<Kind>);
    timeline_.launch(Kind::kStep, run_pass<Kind>,
                     {.blocks = blocks, .threads = kBlockThreads<Kind>},
                     Piece<Kind>{.pass = pass, .first = first, .count = count});
  }

  void* allocate_bytes(std::size_t bytes) override { return memory_.allocate<std::byte>(bytes); }

  void* stage_bytes(std::size_t bytes) override {
    return staged_.emplace_back(allocate_pinned(bytes)).get();
  }

  void clear_bytes(void* device, std::size_t bytes) override {
    memory_.clear(static_cast<std::byte*>(device), bytes);
  }

  // A copy from or to pageable memory has done with that side when it returns.
  void copy(void* to, const void* from, std::size_t bytes) override {
    memory_.copy(to, from, bytes);
  }

  Timeline timeline_;
  StreamMemory memory_{timeline_.stream()};
  std::vector<PinnedMemory> staged_;
};

}  // namespace

void load_pass_kernels() {
  load_all(static_cast<const Pass*>(nullptr));
}

std::unique_ptr<Workspace> make_workspace(Priority priority) {
  return std::make_unique<CudaWorkspace>(priority);
}

}  // namespace unscatter::gpu
