// One line of a push-broom camera: a spectrum for each pixel.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/numerics/real.h"

namespace unscatter {

static_assert(std::endian::native == std::endian::little,
              "samples go from the wire to the kernels without swapping bytes");

enum class SampleType : std::uint8_t { kUint8, kUint16, kFloat32 };

enum class Layout : std::uint8_t {
  kBil,  ///< All pixels of one band, then the next band.
  kBip,  ///< All bands of one pixel, then the next pixel.
};

struct LineFormat {
  int pixels = 0;
  int bands = 0;
  SampleType type = SampleType::kFloat32;
  Layout layout = Layout::kBil;

  [[nodiscard]] UNSCATTER_INLINE std::size_t samples() const {
    return static_cast<std::size_t>(pixels) * bands;
  }

  [[nodiscard]] std::size_t sample_bytes() const {
    if (type == SampleType::kFloat32) {
      return sizeof(float);
    }
    return type == SampleType::kUint16 ? sizeof(std::uint16_t) : sizeof(std::uint8_t);
  }

  [[nodiscard]] std::size_t bytes() const { return samples() * sample_bytes(); }

  [[nodiscard]] UNSCATTER_INLINE int position(int pixel, int band) const {
    return layout == Layout::kBil ? (band * pixels) + pixel : (pixel * bands) + band;
  }
};

/// `data` holds `format.bytes()` bytes, aligned for the sample type.
struct LineView {
  LineFormat format;
  const void* data = nullptr;

  [[nodiscard]] UNSCATTER_INLINE float operator()(int pixel, int band) const {
    const int position = format.position(pixel, band);
    if (format.type == SampleType::kUint16) {
      return static_cast<const std::uint16_t*>(data)[position];
    }
    if (format.type == SampleType::kUint8) {
      return static_cast<const std::uint8_t*>(data)[position];
    }
    return static_cast<const float*>(data)[position];
  }
};

}  // namespace unscatter
