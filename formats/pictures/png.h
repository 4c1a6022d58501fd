// Reads PNG files. Everything throws InvalidInput.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/imaging/region.h"

namespace unscatter::formats {

inline constexpr std::size_t kMostPngBytes = 256 << 20;

struct Rgba {
  std::uint8_t red;
  std::uint8_t green;
  std::uint8_t blue;
  std::uint8_t opacity;
};

/// Without decoding it.
PictureSize png_size(std::string_view png);

/// Row by row, at eight bits.
std::vector<Rgba> png_colours(std::string_view png);

/// From 0 to 255, row by row, and 0 where it is clear. It must have this size.
std::vector<float> png_greys(std::string_view png, PictureSize size);

struct PngLabels {
  /// Row by row: a grey level or a palette's index as it is stored, or else a colour as 0xRRGGBB.
  /// It is 0 where the picture is clear.
  std::vector<std::uint32_t> values;
  bool are_colours = false;
};

PngLabels png_labels(std::string_view png);

}  // namespace unscatter::formats
