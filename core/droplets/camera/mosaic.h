// A colour camera's raw frame: two bytes for each pixel, row by row, behind a GRBG mosaic.
#pragma once

#include <array>
#include <cstdint>

#include "core/numerics/real.h"

namespace unscatter::droplets {

enum class Channel : std::uint8_t { kRed, kGreen, kBlue };

enum class Packing : std::uint8_t {
  kUint16,  ///< Little-endian.
  kPike,    ///< 14 bits: the upper eight, and then the lower six in reverse order.
};

UNSCATTER_INLINE unsigned reverse_byte(unsigned byte) {
  byte = ((byte & 0x0FU) << 4U) | (byte >> 4U);
  byte = ((byte & 0x33U) << 2U) | ((byte >> 2U) & 0x33U);
  return ((byte & 0x55U) << 1U) | ((byte >> 1U) & 0x55U);
}

/// `word` is the pixel's two bytes, read as little-endian.
UNSCATTER_INLINE unsigned decode(unsigned word, Packing packing) {
  return packing == Packing::kPike ? ((word & 0xFFU) << 6U) | (reverse_byte(word >> 8U) & 0x3FU)
                                   : word;
}

inline std::uint16_t encode(unsigned value, Packing packing) {
  return packing == Packing::kPike ? (value >> 6U) | (reverse_byte(value & 0x3FU) << 8U) : value;
}

inline unsigned full_scale(Packing packing) {
  return packing == Packing::kPike ? 0x3FFF : 0xFFFF;
}

struct Mosaic {
  int columns;
  int rows;

  [[nodiscard]] std::size_t frame_bytes() const { return sizeof(std::uint16_t) * columns * rows; }

  [[nodiscard]] UNSCATTER_INLINE Channel channel(int pixel) const {
    const int row = pixel / columns;
    if ((row + pixel % columns) % 2 == 0) {
      return Channel::kGreen;
    }
    return row % 2 == 0 ? Channel::kRed : Channel::kBlue;
  }

  /// The pixels whose mean is a channel's bilinear value at `pixel`. Some may be the same. Beyond
  /// the edge, the frame is mirrored about its last pixels.
  [[nodiscard]] UNSCATTER_INLINE std::array<int, 4> sources(int pixel, Channel wanted) const {
    const int row = pixel / columns;
    const int column = pixel % columns;
    const auto at = [&](int down, int right) {
      const auto mirrored = [](int i, int count) { return count - 1 - abs(count - 1 - abs(i)); };
      return mirrored(row + down, rows) * columns + mirrored(column + right, columns);
    };
    if (wanted == Channel::kGreen) {
      const int step = (row + column) % 2;
      return {at(-step, 0), at(step, 0), at(0, -step), at(0, step)};
    }
    const int is_red = wanted == Channel::kRed ? 1 : 0;
    const int down = (row + is_red + 1) % 2;
    const int right = (column + is_red) % 2;
    return {at(-down, -right), at(-down, right), at(down, -right), at(down, right)};
  }

  /// The mean over `sources`, rounded down if `value(pixel)` is an integer.
  template <class Value>
  [[nodiscard]] UNSCATTER_INLINE auto interpolate(int pixel, Channel wanted, Value value) const {
    const std::array<int, 4> from = sources(pixel, wanted);
    return (value(from[0]) + value(from[1]) + value(from[2]) + value(from[3])) / 4;
  }
};

}  // namespace unscatter::droplets
