#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "core/base/error.h"
#include "core/device/device.h"

namespace unscatter::server {

/// What was last seen of an device's device. Thread-safe.
class DeviceWatch {
 public:
  /// `device` must outlive it. Throws DeviceError if the device is lost already.
  explicit DeviceWatch(const Device& device) : device_(&device), memory_(device.probe()) {}

  void look() {
    try {
      const DeviceMemory memory = device_->probe();
      const std::scoped_lock lock(mutex_);
      memory_ = memory;
    } catch (const DeviceError& error) {
      const std::scoped_lock lock(mutex_);
      loss_ = loss_.value_or(error.what());
    }
  }

  [[nodiscard]] DeviceMemory memory() const {
    const std::scoped_lock lock(mutex_);
    return memory_;
  }

  /// Why the device is lost, if it is. Only a new process can use it again.
  [[nodiscard]] std::optional<std::string> loss() const {
    const std::scoped_lock lock(mutex_);
    return loss_;
  }

 private:
  const Device* device_;
  mutable std::mutex mutex_;
  DeviceMemory memory_;
  std::optional<std::string> loss_;
};

}  // namespace unscatter::server
