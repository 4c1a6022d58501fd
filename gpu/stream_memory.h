#pragma once

#include <span>
#include <vector>

#include "gpu/runtime.h"

namespace unscatter::gpu {

/// Owns the device memory of one job or camera. It is allocated, copied and freed in the order of a
/// CUDA stream, since cudaFree would wait for every stream and hold the cameras up.
class StreamMemory {
 public:
  /// Lets the device's pool keep some of what jobs free, so that the next one starts at once.
  static void keep_a_reserve();

  /// `stream` must outlive this.
  explicit StreamMemory(cudaStream_t stream) : stream_(stream) {}
  ~StreamMemory();
  StreamMemory(const StreamMemory&) = delete;
  StreamMemory& operator=(const StreamMemory&) = delete;

  template <class Element>
  Element* allocate(std::size_t count) {
    return static_cast<Element*>(allocate_bytes(count * sizeof(Element)));
  }

  template <class Element>
  Element* zeros(std::size_t count) {
    auto* device = allocate<Element>(count);
    clear(device, count);
    return device;
  }

  /// Floats that are all NaN.
  float* nans(std::size_t count) {
    auto* device = allocate<float>(count);
    check(cudaMemsetAsync(device, 0xFF, count * sizeof(float), stream_), "clearing memory");
    return device;
  }

  /// Null for no elements.
  template <class Element>
  Element* copy_of(const std::vector<Element>& host) {
    if (host.empty()) {
      return nullptr;
    }
    auto* device = allocate<Element>(host.size());
    write(device, std::span(host));
    return device;
  }

  template <class Element>
  void clear(Element* device, std::size_t count) {
    check(cudaMemsetAsync(device, 0, count * sizeof(Element), stream_), "clearing memory");
  }

  /// `host` is pageable, and may be changed as soon as this returns.
  template <class Element>
  void write(Element* device, std::span<const Element> host) {
    copy(device, host.data(), host.size_bytes());
  }

  /// Waits for the stream.
  template <class Element>
  std::vector<Element> read(const Element* device, std::size_t count) {
    std::vector<Element> host(count);
    copy(host.data(), device, count * sizeof(Element));
    wait();
    return host;
  }

  void copy(void* to, const void* from, std::size_t bytes);

  /// After this, other streams may use the memory too.
  void wait() { check(cudaStreamSynchronize(stream_), "copying"); }

 private:
  void* allocate_bytes(std::size_t bytes);

  cudaStream_t stream_;
  std::vector<void*> blocks_;
};

}  // namespace unscatter::gpu
