#pragma once

#include <cstdint>

#include "core/device/timing.h"

namespace unscatter {

/// Whole frames are real-time work too, but take so long that lines must be able to pass them.
enum class Priority : std::uint8_t { kBatch, kWholeFrames, kRealTime };

/// How long batch work may keep the device.
struct Slice {
  double seconds;
  /// A running kernel cannot be interrupted, so this is how long a camera's line may have to wait.
  double longest_kernel_seconds;
};

/// In a job's own unit. The total may grow, as when a target needs more photons.
struct Progress {
  std::uint64_t done = 0;
  std::uint64_t total = 0;
};

/// Batch work that can stop after any slice. Its result does not depend on how it was sliced.
class Job {
 public:
  virtual ~Job() = default;

  /// Works for about one slice, and returns true once all is done.
  virtual bool advance(const Slice& slice, StepObserver& observer) = 0;

  [[nodiscard]] virtual Progress progress() const = 0;
};

}  // namespace unscatter
