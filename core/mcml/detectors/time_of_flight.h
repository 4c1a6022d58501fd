// When the light arrives, counted from when each packet entered the layers.
#pragma once

#include <vector>

#include "core/base/check.h"
#include "core/mcml/detectors/groups.h"

namespace unscatter::mcml {

/// Of equal width. Light that comes before or after them counts only toward the mean.
struct TimeBins {
  static constexpr std::uint64_t kMost = 10'000;
  static constexpr Interval kStepPs{.low = 1e-9, .high = 1e12};

  double start_ps;
  double step_ps;
  std::uint64_t count;
};

struct TimeDetector {
  static constexpr double kLightCmPerPs = 0.0299792458;

  /// The optical path, and then each bin.
  GroupedSums sums;
  float per_cm;  ///< One over the unit of optical path.
  float start_cm;
  float bins_per_cm;

  static TimeDetector of(int detectors, const TimeBins& bins, double unit_cm) {
    return {.sums = {.detectors = detectors, .slots = static_cast<int>(bins.count) + 2},
            .per_cm = static_cast<float>(1 / unit_cm),
            .start_cm = static_cast<float>(kLightCmPerPs * bins.start_ps),
            .bins_per_cm = static_cast<float>(1 / (kLightCmPerPs * bins.step_ps))};
  }

  template <class Tally>
  UNSCATTER_INLINE void add(const Tally& tally, const Arrival& arrival,
                            float optical_path_cm) const {
    sums.add(tally, arrival, 0, 1);
    sums.add(tally, arrival, 1, optical_path_cm * per_cm);
    const float bin = (optical_path_cm - start_cm) * bins_per_cm;
    if (bin >= 0 && bin < static_cast<float>(sums.slots - 2)) {
      sums.add(tally, arrival, 2 + static_cast<int>(bin), 1);
    }
  }

  [[nodiscard]] Estimate mean_ps(const GroupReader& reader) const {
    return reader.mean(sums, 1, 1 / (kLightCmPerPs * per_cm));
  }

  /// As shares of the incident light.
  [[nodiscard]] std::vector<Estimate> bins(const GroupReader& reader) const {
    std::vector<Estimate> shares;
    for (int slot = 2; slot < sums.slots; ++slot) {
      shares.push_back(reader.per_photon(reader.sums(sums, slot)));
    }
    return shares;
  }
};

}  // namespace unscatter::mcml
