#include "gpu/workspace.h"

namespace unscatter::gpu {

void CudaWorkspace::keep_a_reserve(const KernelTable<Code>& kernels) {
  std::uint64_t bytes = std::uint64_t{512} << 20U;
  cudaMemPool_t pool = nullptr;
  check(cudaDeviceGetDefaultMemPool(&pool, 0), "finding the memory pool");
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes),
        "setting up the memory pool");
  // Growing the pool takes milliseconds. Enough for the usual job is taken now.
  CudaWorkspace(kernels, Priority::kBatch).allocate<std::byte>(std::size_t{64} << 20U);
}

CudaWorkspace::~CudaWorkspace() {
  for (void* block : blocks_) {
    cudaFreeAsync(block, timeline_.stream());
  }
}

Hardware CudaWorkspace::hardware() const {
  return {.bytes_per_second = 1e12,
          .operations_per_second = 2e13,
          .warp_size = kWarp,
          .full_width = 2048};
}

void CudaWorkspace::run(const Pass& pass, std::int64_t first, std::int64_t count) {
  (*kernels_)[pass].launch(timeline_, pass.get(), first, count);
}

void CudaWorkspace::follow(const Workspace& earlier) {
  const Timeline& other = dynamic_cast<const CudaWorkspace&>(earlier).timeline_;
  check(cudaEventRecord(followed_.get(), other.stream()), "ordering streams");
  check(cudaStreamWaitEvent(timeline_.stream(), followed_.get()), "ordering streams");
}

void CudaWorkspace::wait(StepObserver& observer) {
  timeline_.wait(observer);
}

void* CudaWorkspace::allocate_bytes(std::size_t bytes) {
  blocks_.reserve(blocks_.size() + 1);
  void* block = nullptr;
  check(cudaMallocAsync(&block, std::max<std::size_t>(bytes, 1), timeline_.stream()),
        "allocating device memory");
  return blocks_.emplace_back(block);
}

void* CudaWorkspace::stage_bytes(void* /*device*/, std::size_t bytes) {
  return staged_.emplace_back(allocate_pinned(bytes)).get();
}

void CudaWorkspace::start_copy(const char* step, void* to, const void* from, std::size_t bytes) {
  timeline_.copy(step, to, from, bytes);
}

void CudaWorkspace::fill_bytes(void* device, std::size_t bytes, std::uint8_t byte) {
  check(cudaMemsetAsync(device, byte, bytes, timeline_.stream()), "clearing memory");
}

// A copy from or to pageable memory has done with that side when it returns.
void CudaWorkspace::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, timeline_.stream()), "copying");
  }
}

}  // namespace unscatter::gpu
