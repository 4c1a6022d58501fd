#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "core/base/error.h"
#include "core/device/engine.h"

namespace unscatter::server {

/// What was last seen of an engine's device. Thread-safe.
class DeviceWatch {
 public:
  /// `engine` must outlive it. Throws DeviceError if the device is lost already.
  explicit DeviceWatch(const Engine& engine) : engine_(&engine), memory_(engine.probe()) {}

  void look() {
    try {
      const DeviceMemory memory = engine_->probe();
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
  const Engine* engine_;
  mutable std::mutex mutex_;
  DeviceMemory memory_;
  std::optional<std::string> loss_;
};

}  // namespace unscatter::server
