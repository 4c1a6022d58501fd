#pragma once

#include <algorithm>
#include <cstdint>

namespace unscatter::server {

inline constexpr std::uint64_t kMebibyte = 1 << 20;

struct Limits {
  /// Keeps a message of two float32 references under protobuf's 2 GB.
  static constexpr int kLargestLine = 1 << 27;

  int max_streams = 64;
  int max_jobs = 32;                              ///< Running or waiting for their turns.
  std::uint64_t max_photons = 1'000'000'000'000;  ///< In one call.
  int max_line_samples = 1 << 23;                 ///< Pixels times bands. From 1 to kLargestLine.
  /// Of a request. 0 is room for two float32 references of the largest line, and for any job.
  int max_message_mib = 0;
  /// That all streams and jobs together may claim. 0 is half of the device's.
  int max_memory_mib = 0;

  [[nodiscard]] Limits with_defaults(std::uint64_t device_bytes) const {
    Limits all = *this;
    if (max_message_mib == 0) {
      all.max_message_mib =
          16 + std::max(64, static_cast<int>(2 * sizeof(float) * max_line_samples / kMebibyte));
    }
    if (max_memory_mib == 0) {
      all.max_memory_mib = static_cast<int>(device_bytes / 2 / kMebibyte);
    }
    return all;
  }
};

}  // namespace unscatter::server
