#include "gpu/runtime.h"

#include <array>
#include <string>

#include "core/base/error.h"

namespace unscatter::gpu {

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) {
    return;
  }
  cudaGetLastError();  // Or the next launch on this thread would be blamed for it.
  const std::string message =
      std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) {
    throw OutOfResources(message);
  }
  throw DeviceError(message);
}

Stream make_stream(Priority priority) {
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "reading stream priorities");
  cudaStream_t stream = nullptr;
  const std::array levels = {lowest, (lowest + highest) / 2, highest};
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking,
                                     levels.at(static_cast<std::size_t>(priority))),
        "making a stream");
  return Stream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "making an event");
  return Event(event);
}

PinnedMemory allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "allocating pinned memory");
  return PinnedMemory(memory);
}

}  // namespace unscatter::gpu
