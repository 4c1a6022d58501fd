#pragma once

#include "core/mcml/detectors/tally.h"

namespace unscatter::mcml {

/// Bins by radius and by one other coordinate, ring after ring. The last bin along each takes all
/// that lies beyond it.
struct Histogram {
  std::uint32_t start = 0;
  int rings = 0;  ///< 0 if nothing is tallied.
  int columns = 0;

  [[nodiscard]] UNSCATTER_INLINE bool wanted() const { return rings > 0; }
  [[nodiscard]] std::uint32_t words() const { return rings * columns; }

  /// Both coordinates are in bins, and not negative.
  [[nodiscard]] UNSCATTER_INLINE std::uint32_t word(float ring, float column) const {
    return start + (static_cast<int>(min(static_cast<float>(rings - 1), ring)) * columns) +
           static_cast<int>(min(static_cast<float>(columns - 1), column));
  }
};

/// A Histogram by radius and depth, in the form in which a collision finds its bin soonest.
struct VolumeBins {
  struct Axis {
    std::uint32_t last;
    float share_per_cm;  ///< One over where the last bin begins.

    static Axis of(int bins, double width_cm) {
      return bins > 1 ? Axis{.last = static_cast<std::uint32_t>(bins - 1),
                             .share_per_cm = static_cast<float>(1 / ((bins - 1) * width_cm))}
                      : Axis{};
    }

    [[nodiscard]] UNSCATTER_INLINE std::uint32_t bin(float cm) const {
      return whole_share(last, cm * share_per_cm);
    }
  };

  std::uint32_t start;
  std::uint32_t columns;  ///< 0 if nothing is tallied.
  Axis radius;
  Axis depth;

  static VolumeBins of(const Histogram& histogram, double dr_cm, double dz_cm) {
    return {.start = histogram.start,
            .columns = static_cast<std::uint32_t>(histogram.columns),
            .radius = Axis::of(histogram.rings, dr_cm),
            .depth = Axis::of(histogram.columns, dz_cm)};
  }

  [[nodiscard]] UNSCATTER_INLINE bool wanted() const { return columns > 0; }

  [[nodiscard]] UNSCATTER_INLINE std::uint32_t word(float radius_cm, float z_cm) const {
    return start + (radius.bin(radius_cm) * columns) + depth.bin(z_cm);
  }
};

/// Square pixels on a surface, centred on the axis: a Histogram whose rings are rows along y.
/// Light that leaves beyond them is left out.
template <class Tally>
UNSCATTER_INLINE void add_to_map(const Tally& tally, const Histogram& map, float x_pixels,
                                 float y_pixels, std::uint32_t units) {
  const float half_width = 0.5F * static_cast<float>(map.columns);
  const float half_height = 0.5F * static_cast<float>(map.rings);
  if (abs(x_pixels) < half_width && abs(y_pixels) < half_height) {
    tally.add(map.word(y_pixels + half_height, x_pixels + half_width), units);
  }
}

}  // namespace unscatter::mcml
