#pragma once

#include <memory>

#include "core/device/pass_queue.h"
#include "core/droplets/camera/optics.h"
#include "core/droplets/camera/trace.h"

namespace unscatter::droplets {

/// What each pixel sees of one colour, row by row. Where no ray comes, angles are NaN.
struct PixelMap {
  std::vector<float> azimuth_deg;
  std::vector<float> elevation_deg;
  /// From an isotropic droplet, relative to the brightest pixel.
  std::vector<float> irradiance;
  double peak_solid_angle_sr;  ///< What the brightest pixel gathers.
  std::uint64_t rays;          ///< How many were launched.
};

/// Traces rays to a map for each colour. Its progress is that of its PassQueue.
class Tracing final : public Job {
 public:
  static constexpr std::uint64_t kDefaultRays = 50'000'000;
  static constexpr Interval kAllowedRays{.low = 1e4, .high = 1e10};

  static std::uint64_t device_bytes(const Optics& optics);

  /// `optics` must be checked. Each colour gets a few more than `rays`. Throws InvalidInput if no
  /// ray passes.
  Tracing(const Optics& optics, std::uint64_t rays, std::unique_ptr<Workspace> workspace);

  bool advance(const Slice& slice, StepObserver& observer) override {
    return queue_.work(slice, observer);
  }
  [[nodiscard]] Progress progress() const override { return queue_.progress(); }

  /// Once `advance` has returned true. Throws InvalidInput if the light misses the sensor.
  [[nodiscard]] std::vector<PixelMap> maps() const;

 private:
  struct Lattice {
    TraceRays pass;
    std::int64_t runs;
  };

  [[nodiscard]] PixelMap map_of(const Lattice& lattice) const;

  std::unique_ptr<Workspace> workspace_;
  PassQueue queue_;
  std::vector<Lattice> lattices_;
};

}  // namespace unscatter::droplets
