#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/engine.h"
#include "core/timing.h"
#include "server/scheduler.h"

namespace unscatter::server {

enum class LineOutcome : std::uint8_t { kInverted, kRefused, kSkipped, kUncalibrated };

/// What Prometheus scrapes. Every series is there from the start. Thread-safe.
class Metrics final : public StepObserver {
 public:
  /// `scheduler` must outlive it.
  Metrics(const DeviceInfo& device, const Scheduler& scheduler);
  ~Metrics() override;

  void record(Step step, double seconds) override;
  void record_line_duration(double seconds);
  void count_line(LineOutcome outcome);
  void count_photons(std::uint64_t photons);

  [[nodiscard]] std::uint64_t lines(LineOutcome outcome) const;

  /// In Prometheus's text format.
  [[nodiscard]] std::string text() const;

 private:
  struct Series;
  const Scheduler* scheduler_;
  std::unique_ptr<Series> series_;
};

}  // namespace unscatter::server
