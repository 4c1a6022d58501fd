#include "gpu/stream_memory.h"

#include <algorithm>
#include <cstdint>

namespace unscatter::gpu {

void StreamMemory::keep_a_reserve() {
  std::uint64_t bytes = std::uint64_t{512} << 20U;
  cudaMemPool_t pool = nullptr;
  check(cudaDeviceGetDefaultMemPool(&pool, 0), "finding the memory pool");
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes),
        "setting up the memory pool");
  // Growing the pool takes milliseconds. Enough for the usual job is taken now.
  StreamMemory(cudaStreamPerThread).allocate<std::byte>(std::size_t{64} << 20U);
  check(cudaStreamSynchronize(cudaStreamPerThread), "setting up the memory pool");
}

StreamMemory::~StreamMemory() {
  for (void* block : blocks_) {
    cudaFreeAsync(block, stream_);
  }
}

void* StreamMemory::allocate_bytes(std::size_t bytes) {
  blocks_.reserve(blocks_.size() + 1);
  void* block = nullptr;
  check(cudaMallocAsync(&block, std::max<std::size_t>(bytes, 1), stream_),
        "allocating device memory");
  return blocks_.emplace_back(block);
}

void StreamMemory::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copying");
  }
}

}  // namespace unscatter::gpu
