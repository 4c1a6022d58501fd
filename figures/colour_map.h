#pragma once

#include <cstdint>

#include "core/optics/colour.h"

namespace unscatter::figures {

/// A colour as a screen takes it.
struct Srgb {
  std::uint8_t red;
  std::uint8_t green;
  std::uint8_t blue;
};

/// Clips what a screen cannot show.
Srgb to_srgb(LinearRgb colour);

enum class Palette : std::uint8_t {
  kBrown,  ///< Cream to dark brown.
  kRed,    ///< Pale to dark red.
  kFlame,  ///< Dark blue through red to yellow.
  kSea,    ///< Dark violet through green to yellow.
  kGrey,   ///< Black to white.
};

/// The colour at `position`, which is clamped to [0, 1]. Each palette is a path through the Oklab
/// colour space along which lightness changes evenly, so equal steps look equal, in grey too.
Srgb colour_at(Palette palette, double position);

}  // namespace unscatter::figures
