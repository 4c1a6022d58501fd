#include "gpu/workspace.h"

#include <array>
#include <bit>
#include <cmath>

namespace unscatter::gpu {

void CudaWorkspace::prepare(Card& card, int multiprocessors, double cycles_per_second) {
  if (card.has_memory_pools) {
    std::uint64_t kept = std::uint64_t{512} << 20U;
    cudaMemPool_t pool = nullptr;
    check(cudaDeviceGetDefaultMemPool(&pool, 0), "finding the memory pool");
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept),
          "setting up the memory pool");
  }
  // Larger than any card's cache. It also grows the pool, which takes milliseconds, for the usual
  // job.
  constexpr std::size_t kBytes = std::size_t{128} << 20U;
  CudaWorkspace workspace(card, Priority::kBatch);
  auto* block = workspace.allocate<std::byte>(2 * kBytes);
  cudaStream_t stream = workspace.timeline_.stream();
  const std::array events = {make_event(), make_event()};
  float least_ms = HUGE_VALF;
  for (int trial = 0; trial < 4; ++trial) {
    cudaEventRecord(events[0].get(), stream);
    workspace.copy(block, block + kBytes, kBytes);
    cudaEventRecord(events[1].get(), stream);
    check(cudaEventSynchronize(events[1].get()), "measuring the GPU's speed");
    float ms = 0;
    cudaEventElapsedTime(&ms, events[0].get(), events[1].get());
    least_ms = std::min(least_ms, ms);
  }
  // Passes reach about a third of a plain copy's speed. In steps of two, so that a card cuts its
  // work alike at every start.
  const double terabytes = 2 * static_cast<double>(kBytes) / (1e-3 * least_ms) / 3 / 1e12;
  card.hardware = {.bytes_per_second = 1e12 * std::exp2(std::round(std::log2(terabytes))),
                   .operations_per_second = 76 * multiprocessors * cycles_per_second,
                   .warp_size = kWarp,
                   .full_width = static_cast<int>(std::bit_floor(16U * multiprocessors))};
}

CudaWorkspace::~CudaWorkspace() {
  for (void* block : blocks_) {
    card_->has_memory_pools ? cudaFreeAsync(block, timeline_.stream()) : cudaFree(block);
  }
}

void CudaWorkspace::run(const Pass& pass, std::int64_t first, std::int64_t count) {
  (*card_->kernels)[pass].launch(timeline_, pass.get(), first, count);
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
  bytes = std::max<std::size_t>(bytes, 1);
  check(card_->has_memory_pools ? cudaMallocAsync(&block, bytes, timeline_.stream())
                                : cudaMalloc(&block, bytes),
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
