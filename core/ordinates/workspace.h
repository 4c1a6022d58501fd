#pragma once

#include <span>
#include <variant>

#include "core/ordinates/algebra.h"
#include "core/ordinates/sweep.h"

namespace unscatter::ordinates {

/// A function of an item's number. The items of one pass may run in any order, or all at once.
using Pass = std::variant<Scatter, SweepLevel, SweepStretch, KeepLagged, Reflect, ChangeBasis,
                          AddRows, MultiplyRows, FoldRows>;

/// All that an engine gives to a solve: memory, and a way to run passes in order. For one thread at
/// a time. Any call may throw OutOfResources or DeviceError.
class Workspace {
 public:
  struct Traits {
    bool is_wide;             ///< It needs many thousands of items in a pass.
    double bytes_per_second;  ///< A cautious guess, by which passes are cut to fit a slice.
  };

  virtual ~Workspace() = default;

  [[nodiscard]] virtual Traits traits() const = 0;

  /// Starts these items of the pass.
  virtual void run(const Pass& pass, std::int64_t first, std::int64_t count,
                   StepObserver& observer) = 0;
  virtual void wait(StepObserver& observer) = 0;

  /// Memory lasts as long as the workspace, and holds anything at first.
  template <class Element>
  Element* allocate(std::size_t count) {
    return static_cast<Element*>(allocate_bytes(count * sizeof(Element)));
  }

  template <class Element>
  const Element* copy_of(const std::vector<Element>& host) {
    auto* device = allocate<Element>(host.size());
    upload(device, std::as_bytes(std::span(host)));
    return device;
  }

  /// Only after `wait`.
  std::vector<double> read(const double* device, std::size_t count) {
    std::vector<double> host(count);
    download(host, device);
    return host;
  }

 private:
  /// Aligned for a Cell.
  virtual void* allocate_bytes(std::size_t bytes) = 0;
  virtual void upload(void* device, std::span<const std::byte> host) = 0;
  virtual void download(std::span<double> host, const double* device) = 0;
};

}  // namespace unscatter::ordinates
