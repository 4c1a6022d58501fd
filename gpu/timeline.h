#pragma once

#include <cstddef>
#include <vector>

#include "core/device/timing.h"
#include "gpu/runtime.h"

namespace unscatter::gpu {

struct LaunchShape {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;
};

constexpr unsigned blocks_for(std::int64_t items, int per_block) {
  return static_cast<unsigned>((items + per_block - 1) / per_block);
}

/// Loads a kernel's code now rather than at its first launch, and allows it this much dynamic
/// shared memory.
template <class Arguments>
void load_kernel(void (*kernel)(Arguments), std::size_t shared_bytes = 0) {
  check(cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                             cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(shared_bytes)),
        "loading kernels");
}

/// A CUDA stream on which every copy and kernel is named, checked and timed.
///
/// An event stands between each step and the next. The times are read in `wait`, when the caller
/// has to wait for the result anyway. For one thread at a time.
class Timeline {
 public:
  /// More steps than this between two calls of `wait` make it allocate.
  static constexpr std::size_t kUsualSteps = 12;

  explicit Timeline(Priority priority);
  ~Timeline();
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;

  /// The host's side of a copy is pinned memory.
  void copy(const char* step, void* to, const void* from, std::size_t bytes);

  /// Every kernel takes its arguments as one struct.
  template <class Arguments>
  void launch(const char* step, void (*kernel)(Arguments), const LaunchShape& shape,
              Arguments arguments) {
    void* address = &arguments;
    begin(step);
    end(step, cudaLaunchKernel(reinterpret_cast<const void*>(kernel), shape.blocks, shape.threads,
                               &address, shape.shared_bytes, stream_.get()));
  }

  /// Waits for the stream, and reports the time of each step since the last call.
  void wait(StepObserver& observer);

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

 private:
  void begin(const char* step);
  void end(const char* step, cudaError_t status);

  Stream stream_;
  std::vector<Event> events_;
  std::vector<const char*> steps_;
  std::size_t count_ = 0;
};

}  // namespace unscatter::gpu
