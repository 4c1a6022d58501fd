#pragma once

#include <span>
#include <vector>

#include "core/device/job.h"
#include "core/device/pass.h"

namespace unscatter {

/// What work is cut and laid out by.
struct Hardware {
  /// Cautious guesses. The bytes are those read and written.
  double bytes_per_second;
  double operations_per_second;
  int warp_size;   ///< The threads that run in step: kWarpSize as the device's code sees it.
  int full_width;  ///< The items of a LanePass that keep all of it busy.
};

/// An array on a device, and its twin on the host, which is the same memory if the device is a CPU.
template <class Element>
struct Staged {
  Element* device = nullptr;
  std::span<Element> host;
};

/// Memory on a device, and a way to run passes on it in order. For one thread at a time, though
/// another workspace may `follow` it meanwhile. Any call may throw OutOfResources or DeviceError.
class Workspace {
 public:
  /// Memory from `allocate` starts at a multiple of this.
  static constexpr std::size_t kAlignment = 128;

  /// Waits for what is under way.
  virtual ~Workspace() = default;

  [[nodiscard]] virtual Hardware hardware() const = 0;

  /// Starts these items of the pass. Real-time work returns at once; a CPU does it in `wait`.
  virtual void run(const Pass& pass, std::int64_t first, std::int64_t count) = 0;

  /// Holds back what is started next until all that `earlier` has started is done. The caller must
  /// wait for the two in that order.
  virtual void follow(const Workspace& earlier) = 0;

  /// Waits for all that was started, and tells how long each step took.
  virtual void wait(StepObserver& observer) = 0;

  /// Memory lasts as long as the workspace, and holds anything at first. After a `wait`, the
  /// device's other workspaces may use it too.
  template <class Element>
  Element* allocate(std::size_t count) {
    return static_cast<Element*>(allocate_bytes(count * sizeof(Element)));
  }

  /// Gives the array a twin that the device can copy while the host goes on. It is slow to get.
  template <class Element>
  Staged<Element> stage(Element* device, std::size_t count) {
    return {device, {static_cast<Element*>(stage_bytes(device, count * sizeof(Element))), count}};
  }

  /// Both only start the copy.
  template <class Element>
  void upload(const Staged<Element>& array) {
    start_copy(kUpload, array.device, array.host.data(), array.host.size_bytes());
  }
  template <class Element>
  void download(const Staged<Element>& array) {
    start_copy(kDownload, array.host.data(), array.device, array.host.size_bytes());
  }

  /// Sets every byte.
  template <class Element>
  Element* clear(Element* device, std::size_t count, std::uint8_t byte = 0) {
    fill_bytes(device, count * sizeof(Element), byte);
    return device;
  }
  template <class Element>
  Element* zeros(std::size_t count) {
    return clear(allocate<Element>(count), count);
  }
  float* nans(std::size_t count) { return clear(allocate<float>(count), count, 0xFF); }

  /// `host` may be changed as soon as this returns.
  template <class Element>
  void write(Element* device, std::span<const Element> host) {
    copy(device, host.data(), host.size_bytes());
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

  /// Both only after `wait`.
  template <class Element>
  void read(std::span<Element> host, const Element* device) {
    copy(host.data(), device, host.size_bytes());
  }
  template <class Element>
  std::vector<Element> read(const Element* device, std::size_t count) {
    std::vector<Element> host(count);
    read(std::span(host), device);
    return host;
  }

 private:
  virtual void* allocate_bytes(std::size_t bytes) = 0;
  virtual void* stage_bytes(void* device, std::size_t bytes) = 0;
  virtual void start_copy(const char* step, void* to, const void* from, std::size_t bytes) = 0;
  virtual void fill_bytes(void* device, std::size_t bytes, std::uint8_t byte) = 0;
  /// In order with the passes. It returns once it has done with the host's side.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
};

}  // namespace unscatter
