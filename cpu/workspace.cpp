#include "cpu/workspace.h"

#include <cstdlib>
#include <cstring>

#include "core/base/error.h"
#include "core/base/stopwatch.h"

namespace unscatter::cpu {
namespace {

/// Does batch work at once, and real-time work on the thread that waits for it.
class ThreadedWorkspace final : public Workspace {
 public:
  ThreadedWorkspace(const KernelTable<Code>& kernels, ThreadPool& pool, Priority priority)
      : kernels_(&kernels), pool_(&pool), priority_(priority) {}

  [[nodiscard]] Hardware hardware() const override {
    return {.bytes_per_second = 5e9 * pool_->threads(),
            .operations_per_second = 5e9 * pool_->threads(),
            .warp_size = kWarpSize,
            .full_width = kTaskLanes * pool_->threads()};
  }

  void run(const Pass& pass, std::int64_t first, std::int64_t count) override {
    pieces_.push_back({.pass = pass, .first = first, .count = count});
    if (priority_ == Priority::kBatch) {
      catch_up();
    }
  }

  void follow(const Workspace& /*earlier*/) override {}

  void wait(StepObserver& observer) override {
    catch_up();
    for (const Piece& piece : pieces_) {
      observer.record(piece.pass.kind()->name, piece.seconds);
    }
    pieces_.clear();
    done_ = 0;
  }

 private:
  struct Piece {
    Pass pass;
    std::int64_t first;
    std::int64_t count;
    double seconds = 0;
  };

  void catch_up() {
    for (; done_ < pieces_.size(); ++done_) {
      Piece& piece = pieces_[done_];
      const Code& code = (*kernels_)[piece.pass];
      // Lanes take unequal times, so they are dealt out in the smallest tasks.
      const std::int64_t even_share =
          code.in_lanes ? 0 : 1 + ((piece.count - 1) / (4 * pool_->threads()));
      const std::int64_t items = std::max<std::int64_t>(code.least_items, even_share);
      const Stopwatch stopwatch;
      pool_->for_each(static_cast<int>((piece.count + items - 1) / items), [&](int task) {
        code.run(piece.pass.get(), piece.first + (task * items),
                 piece.first + std::min(piece.count, (task + 1) * items));
      });
      piece.seconds = stopwatch.seconds();
    }
  }

  void* allocate_bytes(std::size_t bytes) override {
    Block block(std::aligned_alloc(kAlignment, (bytes / kAlignment + 1) * kAlignment), std::free);
    if (!block) {
      throw OutOfResources("out of memory");
    }
    return blocks_.emplace_back(std::move(block)).get();
  }

  void* stage_bytes(void* device, std::size_t /*bytes*/) override { return device; }
  void start_copy(const char* /*step*/, void* /*to*/, const void* /*from*/,
                  std::size_t /*bytes*/) override {}

  void fill_bytes(void* device, std::size_t bytes, std::uint8_t byte) override {
    catch_up();
    std::memset(device, byte, bytes);
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    catch_up();
    std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
  }

  using Block = std::unique_ptr<void, void (*)(void*)>;
  const KernelTable<Code>* kernels_;
  ThreadPool* pool_;
  Priority priority_;
  std::vector<Block> blocks_;
  std::vector<Piece> pieces_;  ///< Since the last `wait`.
  std::size_t done_ = 0;
};

}  // namespace

std::unique_ptr<Workspace> make_workspace(const KernelTable<Code>& kernels, ThreadPool& pool,
                                          Priority priority) {
  return std::make_unique<ThreadedWorkspace>(kernels, pool, priority);
}

}  // namespace unscatter::cpu
