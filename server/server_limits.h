#pragma once

#include <cstddef>
#include <cstdint>

namespace unscatter::server {

struct Limits {
  /// Keeps a message of two float32 references under protobuf's 2 GB.
  static constexpr int kLargestLine = 1 << 27;

  int max_streams = 64;
  int max_jobs = 32;                              ///< Running or waiting for their turns.
  std::uint64_t max_photons = 1'000'000'000'000;  ///< In one call.
  int max_line_samples = 1 << 23;                 ///< Pixels times bands. From 1 to kLargestLine.

  /// Room for two float32 references of the largest line, and for any batch of runs.
  [[nodiscard]] std::size_t max_message_bytes() const {
    return (2 * sizeof(float) * max_line_samples) + (std::size_t{16} << 20U);
  }
};

}  // namespace unscatter::server
