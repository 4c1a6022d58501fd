#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/device/workspace.h"

namespace unscatter {

struct DeviceInfo {
  std::string kind;  ///< "cuda" or "cpu".
  std::string name;  ///< The card's model, or the CPU's threads and instruction set.
};

struct DeviceMemory {
  std::uint64_t used_bytes;  ///< By any process.
  std::uint64_t total_bytes;
};

/// Hardware that runs passes. Thread-safe, and must outlive what it opens.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual DeviceInfo info() const = 0;

  /// The name of every kernel that it may report to a StepObserver. Names may repeat.
  [[nodiscard]] virtual std::vector<std::string> kernel_names() const = 0;

  /// Throws DeviceError if, and only if, the device is lost for the rest of this process.
  [[nodiscard]] virtual DeviceMemory probe() const = 0;

  /// Throws OutOfResources or DeviceError.
  virtual std::unique_ptr<Workspace> open_workspace(Priority priority) = 0;
};

}  // namespace unscatter
