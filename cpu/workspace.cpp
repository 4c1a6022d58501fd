#include "cpu/workspace.h"

#include <algorithm>
#include <cstdlib>

#include <Eigen/Core>

#include "core/stopwatch.h"

namespace unscatter::cpu {
namespace {

template <class Pass>
void run_items(const Pass& pass, std::int64_t first, std::int64_t end) {
  for (std::int64_t item = first; item < end; ++item) {
    pass(item);
  }
}

/// Column by column, this would wait for memory at every step.
void run_items(const ordinates::ChangeBasis& pass, std::int64_t first, std::int64_t end) {
  // Blocks lie where they do whatever the piece, since Eigen's rounding depends on their edges.
  constexpr std::int64_t kBlock = 64;
  using Stride = Eigen::OuterStride<>;
  using View = Eigen::Map<const Eigen::MatrixXd, 0, Stride>;
  const View matrix(pass.matrix, pass.out_count, pass.in.count,
                    Stride(ordinates::ChangeBasis::padded(pass.out_count)));
  for (std::int64_t at = (first + kBlock - 1) / kBlock * kBlock; at < end; at += kBlock) {
    const std::int64_t count = std::min(kBlock, pass.in.length - at);
    const Stride stride(pass.in.length);
    Eigen::Map<Eigen::MatrixXd, 0, Stride>(pass.out + at, count, pass.out_count, stride).noalias() =
        View(pass.in.first + at, count, pass.in.count, stride) * matrix.transpose();
  }
}

class ThreadedWorkspace final : public ordinates::Workspace {
 public:
  explicit ThreadedWorkspace(ThreadPool& pool) : pool_(&pool) {}

  [[nodiscard]] Traits traits() const override {
    return {.is_wide = false, .bytes_per_second = 5e9 * pool_->threads()};
  }

  void run(const ordinates::Pass& pass, std::int64_t first, std::int64_t count,
           StepObserver& observer) override {
    // Waking a thread takes longer than a few thousand light items do.
    const bool is_heavy = std::holds_alternative<ordinates::SweepStretch>(pass) ||
                          std::holds_alternative<ordinates::MultiplyRows>(pass);
    const auto parts = static_cast<int>(
        std::clamp<std::int64_t>(is_heavy ? count : count / 256, 1, 4 * pool_->threads()));
    std::visit(
        [&](const auto& each) {
          const Stopwatch stopwatch;
          pool_->for_each(parts, [&](int part) {
            run_items(each, first + count * part / parts, first + count * (part + 1) / parts);
          });
          observer.record(each.kStep, stopwatch.seconds());
        },
        pass);
  }

  void wait(StepObserver& /*observer*/) override {}

 private:
  void* allocate_bytes(std::size_t bytes) override {
    constexpr std::size_t kAlignment = alignof(ordinates::Cell);
    Block block(std::aligned_alloc(kAlignment, (bytes / kAlignment + 1) * kAlignment), std::free);
    if (!block) {
      throw OutOfResources("out of memory");
    }
    return blocks_.emplace_back(std::move(block)).get();
  }

  void upload(void* device, std::span<const std::byte> host) override {
    std::ranges::copy(host, static_cast<std::byte*>(device));
  }

  void download(std::span<double> host, const double* device) override {
    std::copy_n(device, host.size(), host.begin());
  }

  using Block = std::unique_ptr<void, void (*)(void*)>;
  ThreadPool* pool_;
  std::vector<Block> blocks_;
};

}  // namespace

std::unique_ptr<ordinates::Workspace> make_workspace(ThreadPool& pool) {
  return std::make_unique<ThreadedWorkspace>(pool);
}

}  // namespace unscatter::cpu
