#pragma once

#include <string_view>

namespace unscatter {

/// A step is a kernel, or one of these copies. Its name is its label in the metrics and its range
/// in a profiler.
inline constexpr const char* kUpload = "upload";
inline constexpr const char* kDownload = "download";

constexpr bool is_copy(std::string_view step) {
  return step == kUpload || step == kDownload;
}

/// Is told how long each step took, on the thread that waits for the step's result.
class StepObserver {
 public:
  virtual ~StepObserver() = default;
  virtual void record(std::string_view step, double seconds) = 0;
};

struct Unobserved final : StepObserver {
  void record(std::string_view /*step*/, double /*seconds*/) override {}
};

}  // namespace unscatter
