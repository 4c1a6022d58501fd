// Move-only owners of the CUDA runtime's resources.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <cuda_runtime_api.h>

namespace unscatter::gpu {

inline constexpr int kWarp = 32;

/// Throws OutOfResources or DeviceError unless `status` is success. `doing` completes "while ...".
void check(cudaError_t status, const char* doing);

/// A deleter. An error here has already failed an earlier call, which reported it.
template <auto Release>
struct Releaser {
  template <class Handle>
  void operator()(Handle* handle) const {
    Release(handle);
  }
};

using Stream = std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Releaser<cudaEventDestroy>>;
using DeviceMemory = std::unique_ptr<void, Releaser<cudaFree>>;
using PinnedMemory = std::unique_ptr<void, Releaser<cudaFreeHost>>;

enum class Priority : std::uint8_t { kBatch, kRealTime };

/// A stream that never waits for the default stream.
Stream make_stream(Priority priority);
Event make_event();
DeviceMemory allocate_on_device(std::size_t bytes);
PinnedMemory allocate_pinned(std::size_t bytes);

/// Copies to the device, and returns when the bytes are there for every stream to see.
void upload_now(void* device, std::span<const std::byte> host);

/// An array on the device.
template <class Element>
class DeviceArray {
 public:
  explicit DeviceArray(std::span<const Element> initial)
      : memory_(allocate_on_device(initial.size_bytes())) {
    assign(initial);
  }

  /// `values` has the size that the array was made with.
  void assign(std::span<const Element> values) { upload_now(memory_.get(), std::as_bytes(values)); }

  [[nodiscard]] Element* data() const { return static_cast<Element*>(memory_.get()); }

 private:
  DeviceMemory memory_;
};

}  // namespace unscatter::gpu
