#pragma once

#include <span>
#include <vector>

#include "core/device/pass.h"

namespace unscatter {

struct Effort {
  double bytes;  ///< Read and written.
  double operations = 0;
};

/// Memory on a device, and a way to run passes on it in order. For one thread at a time. Any call
/// may throw OutOfResources or DeviceError.
class Workspace {
 public:
  /// Memory from `allocate` and `stage` starts at a multiple of this.
  static constexpr std::size_t kAlignment = 128;

  /// Waits for what is under way.
  virtual ~Workspace() = default;

  /// What it does in a second: a cautious guess, by which passes are cut to fit a slice.
  [[nodiscard]] virtual Effort speed() const = 0;

  /// Starts these items of the pass.
  virtual void run(const Pass& pass, std::int64_t first, std::int64_t count) = 0;

  /// Both start a copy between staged memory and the device's.
  virtual void upload(void* device, const void* staged, std::size_t bytes) = 0;
  virtual void download(void* staged, const void* device, std::size_t bytes) = 0;

  /// Waits for all that was started, and tells how long each step took.
  virtual void wait(StepObserver& observer) = 0;

  /// Memory lasts as long as the workspace, and holds anything at first. After a `wait`, the
  /// engine's other workspaces may use it too.
  template <class Element>
  Element* allocate(std::size_t count) {
    return static_cast<Element*>(allocate_bytes(count * sizeof(Element)));
  }

  /// Memory of the host that the device can copy while the host goes on. It is slow to get.
  template <class Element>
  std::span<Element> stage(std::size_t count) {
    return {static_cast<Element*>(stage_bytes(count * sizeof(Element))), count};
  }

  template <class Element>
  void clear(Element* device, std::size_t count) {
    clear_bytes(device, count * sizeof(Element));
  }

  /// `host` may be changed as soon as this returns.
  template <class Element>
  void write(Element* device, std::span<const Element> host) {
    copy(device, host.data(), host.size_bytes());
  }

  template <class Element>
  Element* copy_of(const std::vector<Element>& host) {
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
  virtual void* stage_bytes(std::size_t bytes) = 0;
  virtual void clear_bytes(void* device, std::size_t bytes) = 0;
  /// In order with the passes. It returns once it has done with the host's side.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
};

}  // namespace unscatter
