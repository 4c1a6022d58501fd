// Means of spectra over neighbouring pixels and frames. Only spectra that differ by no more than
// noise are pooled, so edges and movement stay sharp.
#pragma once

#include <algorithm>
#include <array>

#include "core/imaging/calibration.h"

namespace unscatter {

/// The spectra of a frame of at least 3 x 3 pixels.
struct FrameSpectra {
  CalibratedLine line;
  int columns;
  int rows;

  [[nodiscard]] UNSCATTER_INLINE int bands() const { return line.raw.format.bands; }

  /// Over the bands that two spectra both have.
  struct Difference {
    float mean;
    float mean_square;
    float bands;

    /// `noise` is the mean square that noise alone would give.
    [[nodiscard]] UNSCATTER_INLINE bool is_noise(float noise) const {
      return mean_square <= noise * (1 + 3 * std::sqrt(2 / bands)) &&
             mean * mean * bands <= 9 * noise;
    }
  };

  template <class Other>
  [[nodiscard]] UNSCATTER_INLINE Difference difference(int pixel, Other other) const {
    Difference sums{};
    for (int band = 0; band < bands(); ++band) {
      if (const float each = line(pixel, band) - other(band); std::isfinite(each)) {
        sums = {sums.mean + each, sums.mean_square + (each * each), sums.bands + 1};
      }
    }
    return {sums.mean / sums.bands, sums.mean_square / sums.bands, sums.bands};
  }

  /// The mean square by which noise makes two spectra differ here. It is taken from pairs on the
  /// ring around the pixel, so that a mole of one pixel is not mistaken for it. Of those, an edge
  /// leaves the second closest alone.
  [[nodiscard]] UNSCATTER_INLINE float noise_around(int pixel) const {
    const int centre = (std::clamp(pixel / columns, 1, rows - 2) * columns) +
                       std::clamp(pixel % columns, 1, columns - 2);
    const std::array<int, 8> ring = {-columns - 1, -columns, -columns + 1, 1,
                                     columns + 1,  columns,  columns - 1,  -1};
    float closest = kInfinity;
    float second = kInfinity;
    UNSCATTER_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int other = centre + ring[(i + 2) % 8];
      const float square =
          difference(centre + ring[i], [&](int band) { return line(other, band); }).mean_square;
      if (square < second) {
        second = std::max(square, closest);
        closest = std::min(square, closest);
      }
    }
    // The second least of eight lies 0.77 standard deviations below the mean.
    const float share = 1 - (0.77F * std::sqrt(2 / static_cast<float>(std::max(bands(), 3))));
    return std::isfinite(second) ? second / share : 0;
  }
};

/// A running mean, which starts anew wherever the scene has changed. An item is a pixel.
struct PoolFrames {
  static constexpr const char* kName = "pool_frames";

  FrameSpectra frame;
  float most_frames;
  float* means;   ///< BIL.
  float* counts;  ///< The frames in each pixel's mean.

  UNSCATTER_INLINE void operator()(std::int64_t item) const {
    const auto pixel = static_cast<int>(item);
    const auto mean = [&](int band) -> float& {
      return means[(band * frame.columns * frame.rows) + pixel];
    };
    const float before = counts[pixel];
    const bool is_still =
        before > 0 && frame.difference(pixel, mean)
                          .is_noise(frame.noise_around(pixel) * (0.5F + (0.5F / before)));
    const float count = counts[pixel] = is_still ? std::min(before + 1, most_frames) : 1;
    for (int band = 0; band < frame.bands(); ++band) {
      const float now = frame.line(pixel, band);
      const float pooled = mean(band) + ((now - mean(band)) / count);
      mean(band) = is_still && std::isfinite(pooled) ? pooled : now;
    }
  }
};

/// An item is a pixel.
struct PoolPixels {
  static constexpr const char* kName = "pool_pixels";
  static constexpr int kLargestRadius = 3;  ///< Each neighbour has a bit of one word.

  FrameSpectra frame;
  int radius;
  float* means;  ///< BIL.

  UNSCATTER_INLINE void operator()(std::int64_t item) const {
    const auto pixel = static_cast<int>(item);
    const float noise = frame.noise_around(pixel);
    std::uint64_t alike = 0;
    for_each_neighbour(pixel, [&](int other, std::uint64_t bit) {
      const auto theirs = [&](int band) { return frame.line(other, band); };
      alike |= other == pixel || frame.difference(pixel, theirs).is_noise(noise) ? bit : 0;
    });
    for (int band = 0; band < frame.bands(); ++band) {
      float sum = 0;
      float count = 0;
      for_each_neighbour(pixel, [&](int other, std::uint64_t bit) {
        const float value = (alike & bit) != 0 ? frame.line(other, band) : kNaN;
        sum += std::isfinite(value) ? value : 0;
        count += std::isfinite(value) ? 1 : 0;
      });
      const float own = frame.line(pixel, band);
      means[(band * frame.columns * frame.rows) + pixel] = std::isfinite(own) ? sum / count : own;
    }
  }

 private:
  template <class Take>
  UNSCATTER_INLINE void for_each_neighbour(int pixel, Take take) const {
    const int column = pixel % frame.columns;
    const int row = pixel / frame.columns;
    std::uint64_t bit = 1;
    for (int y = std::max(row - radius, 0); y <= std::min(row + radius, frame.rows - 1); ++y) {
      for (int x = std::max(column - radius, 0); x <= std::min(column + radius, frame.columns - 1);
           ++x, bit *= 2) {
        take((y * frame.columns) + x, bit);
      }
    }
  }
};

}  // namespace unscatter
