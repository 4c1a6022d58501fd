// The passes from a frame to one colour's scattering diagram.
#pragma once

#include "core/device/pass.h"
#include "core/droplets/camera/mosaic.h"

namespace unscatter::droplets {

struct RawFrame {
  const std::uint16_t* words;
  Packing packing;

  UNSCATTER_INLINE unsigned operator()(int pixel) const { return decode(words[pixel], packing); }
};

/// The mean of some pixels that no light reaches. It has one item.
struct MeasureBackground {
  static constexpr const char* kName = "background";
  static constexpr int kTeam = 1024;
  static constexpr int kMostPixels = 8192;
  RawFrame frame;
  const std::int32_t* pixels;
  int count;
  float* out;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t /*item*/, Team team) const {
    std::array<unsigned, 1> sum{};
    for (int i = team.rank(); i < count; i += team.size()) {
      sum[0] += frame(pixels[i]);
    }
    sum = team.total(sum);
    if (team.rank() == 0) {
      *out = static_cast<float>(sum[0]) / static_cast<float>(count);
    }
  }
};

/// Decodes and demosaics the pixels in use, in the order of their angles, and takes the background
/// off. What is saturated becomes NaN. An item is a place in that order.
struct Demosaic {
  static constexpr const char* kName = "demosaic";
  RawFrame frame;
  Mosaic mosaic;
  Channel channel;
  unsigned saturation_level;
  const std::int32_t* pixels;
  const float* background;
  float* out;

  UNSCATTER_INLINE void operator()(std::int64_t item) const {
    bool is_saturated = false;
    const unsigned value = mosaic.interpolate(pixels[item], channel, [&](int source) {
      const unsigned own = frame(source);
      is_saturated = is_saturated || own >= saturation_level;
      return own;
    });
    out[item] = is_saturated ? kNaN : static_cast<float>(value) - *background;
  }
};

/// The pixels that one of a diagram's angles is smoothed over.
struct Window {
  std::int32_t first;
  std::int32_t end;
  float centre_deg;
  float half_width_deg;
  /// One over the weighted sum of their irradiance, or NaN if there are none. Dividing sums rather
  /// than pixels keeps the dim ones from adding more noise than signal.
  float correction;
  float dark;  ///< What a frame without a droplet would give.

  [[nodiscard]] UNSCATTER_INLINE float weight(float angle_deg) const {
    return max(half_width_deg - abs(angle_deg - centre_deg), 0.0F);
  }
};

/// An item is one of the diagram's angles.
struct Reduce {
  static constexpr const char* kName = "reduce_to_diagram";
  static constexpr int kTeam = 32;
  const Window* windows;
  const float* angles_deg;  ///< Of the pixels, in order.
  const float* values;
  float* out;

  template <class Team>
  UNSCATTER_INLINE void operator()(std::int64_t item, Team team) const {
    const Window window = windows[item];
    std::array<float, 1> sum{};
    for (int i = window.first + team.rank(); i < window.end; i += team.size()) {
      sum[0] += window.weight(angles_deg[i]) * values[i];
    }
    sum = team.total(sum);
    if (team.rank() == 0) {
      out[item] = sum[0] * window.correction - window.dark;
    }
  }
};

}  // namespace unscatter::droplets
