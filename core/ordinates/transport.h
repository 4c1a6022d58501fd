#pragma once

#include "core/device/pass_queue.h"
#include "core/ordinates/passes.h"
#include "core/ordinates/setup.h"

namespace unscatter::ordinates {

/// A sweep as a map from a state to the next. A state holds all that one sweep passes on: the
/// radiance's moments in every cell, the reflected radiance, and the radiance at the lagged faces.
class Transport {
 public:
  /// Plans the sweep, and puts its tables on the device. `setup` and `workspace` must outlive it.
  Transport(const Setup& setup, Workspace& workspace, const std::function<bool()>& cancelled);

  /// These are called before planning, so they leave out the lagged faces.
  static std::uint64_t planning_bytes(const Setup& setup);
  static std::int64_t state_length(const Setup& setup);
  static std::uint64_t device_bytes(const Setup& setup);

  [[nodiscard]] std::int64_t length() const { return lagged_start_ + 4 * sweep_.lag_count; }

  /// The weights of the states' inner product. Each value counts by the power that it brings to the
  /// next sweep, so that a norm does not depend on the mesh or the directions.
  [[nodiscard]] const double* weights() const { return state_weights_; }

  /// Without the sources the map is linear.
  void add_sweep(PassQueue& queue, const double* in, double* out, bool with_sources) const;

  /// Of the last sweep, which wrote `out`.
  [[nodiscard]] Result result(const double* out) const;

 private:
  const Setup* setup_;
  Workspace* workspace_;
  std::int64_t reflected_start_;
  std::int64_t lagged_start_;
  std::vector<std::uint32_t> widths_;

  // On the device.
  Sweep sweep_{};
  const std::uint32_t* starts_ = nullptr;
  const double* direction_weights_ = nullptr;
  const Reflection* reflections_ = nullptr;
  const double* to_directions_ = nullptr;
  const double* to_moments_ = nullptr;
  const double* strengths_ = nullptr;
  const double* emission_ = nullptr;
  const double* state_weights_ = nullptr;
  double* leaving_ = nullptr;
};

}  // namespace unscatter::ordinates
