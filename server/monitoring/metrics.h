#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/device/device.h"
#include "core/device/timing.h"
#include "server/base/ending.h"

namespace unscatter::v1 {
class GetStatusResponse;
}

namespace unscatter::server {

enum class LineOutcome : std::uint8_t { kInverted, kRefused, kSkipped, kUncalibrated };
enum class FrameOutcome : std::uint8_t { kSized, kRefused, kSkipped };
enum class Feed : std::uint8_t { kLines, kFrames, kSkinFrames };
enum class Queue : std::uint8_t { kLines, kJobs };

/// What has happened since the start. Every series is there from then on, and no label holds
/// anything of a client's. Thread-safe.
class Metrics final : public StepObserver {
 public:
  explicit Metrics(const Device& device);
  ~Metrics() override;

  /// For each RPC, before any is served.
  void add_method(const std::string& method);

  void record(std::string_view step, double seconds) override;
  void record_wait(Queue queue, double seconds);
  void record_duration(Feed feed, double seconds, bool late);
  void count_line(Feed feed, LineOutcome outcome);
  void count_frame(FrameOutcome outcome);
  /// `flags` is the field of v1::SkinMaps.
  void count_pixels(std::string_view flags);
  void count_photons(std::uint64_t photons);
  void count_call(const std::string& method, Code code, double seconds);

  /// Sets the counts and the latencies.
  void describe(v1::GetStatusResponse& status) const;
  /// In Prometheus's text format, with gauges from `now`.
  [[nodiscard]] std::string text(const v1::GetStatusResponse& now) const;

 private:
  struct Series;
  std::unique_ptr<Series> series_;
};

}  // namespace unscatter::server
