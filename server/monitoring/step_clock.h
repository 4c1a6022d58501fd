#pragma once

#include "core/device/timing.h"

namespace unscatter::server {

/// Adds steps up for a reply, and passes them on to the metrics.
class StepClock final : public StepObserver {
 public:
  explicit StepClock(StepObserver& metrics) : metrics_(&metrics) {}

  void record(std::string_view step, double seconds) override {
    metrics_->record(step, seconds);
    device_seconds_ += seconds;
    kernel_seconds_ += is_copy(step) ? 0 : seconds;
  }

  [[nodiscard]] double device_seconds() const { return device_seconds_; }
  [[nodiscard]] double kernel_seconds() const { return kernel_seconds_; }

 private:
  StepObserver* metrics_;
  double device_seconds_ = 0;
  double kernel_seconds_ = 0;
};

}  // namespace unscatter::server
