#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/skin/line_engine.h"

namespace unscatter {

namespace mcml {
struct Batch;
class Walk;
}  // namespace mcml

class Workspace;

struct DeviceInfo {
  std::string kind;  ///< "cuda" or "cpu".
  std::string name;  ///< The card's model, or the CPU's threads and instruction set.
};

struct DeviceMemory {
  std::uint64_t used_bytes;  ///< By any process.
  std::uint64_t total_bytes;
};

/// One device's way of spreading core's mathematics over its hardware. Thread-safe, and must
/// outlive what it opens.
class Engine {
 public:
  virtual ~Engine() = default;

  [[nodiscard]] virtual DeviceInfo device() const = 0;

  /// Throws DeviceError if, and only if, the device is lost for the rest of this process.
  [[nodiscard]] virtual DeviceMemory probe() const = 0;

  /// Allocates all that one camera's stream will need. Throws OutOfResources or DeviceError.
  virtual std::unique_ptr<skin::LineEngine> open_lines(const skin::LinePlan& plan) = 0;

  /// Fits `spectra`, which lie one after another and each have the plan's bands. Both must outlive
  /// the job. Throws OutOfResources or DeviceError.
  virtual std::unique_ptr<skin::BatchFit> open_fit(const skin::LinePlan& plan,
                                                   std::span<const float> spectra) = 0;

  /// `batch` must outlive the walk. Throws OutOfResources or DeviceError.
  virtual std::unique_ptr<mcml::Walk> open_walk(const mcml::Batch& batch) = 0;

  /// For work that is written as passes. Throws OutOfResources or DeviceError.
  virtual std::unique_ptr<Workspace> open_workspace(Priority priority) = 0;
};

}  // namespace unscatter
