#pragma once

#include "core/mcml/sources/diffuse_cone.h"
#include "core/mcml/sources/isotropic.h"
#include "core/mcml/sources/spot.h"

namespace unscatter::mcml {

/// A spot times a spread of directions.
struct Source {
  enum class Directions : std::uint8_t { kCollimated, kDiffuse, kIsotropic };

  /// A packet of collimated light on the axis, less what the surface has reflected.
  Photon<float> central;
  float depth_cm;  ///< From the surface.
  Spot spot;
  Directions directions;
  DiffuseCone cone;
  /// From a source in a clear layer, flatter light is totally reflected for ever.
  float least_free_cosine;

  [[nodiscard]] UNSCATTER_INLINE bool is_one_ray() const {
    return spot.radius_cm == 0 && directions == Directions::kCollimated;
  }

  [[nodiscard]] UNSCATTER_INLINE Photon<float> launch(const RandomStream& random,
                                                      std::uint64_t number) const {
    Photon<float> photon = central;
    if (is_one_ray()) {
      return photon;
    }
    const Draw draw = random.draw(number, 0);
    spot.place(photon, draw.steps[0]);
    if (directions == Directions::kDiffuse) {
      cone.aim(photon, draw.steps[1]);
    } else if (directions == Directions::kIsotropic) {
      aim_anywhere(photon, draw.steps[1]);
    }
    return photon;
  }
};

}  // namespace unscatter::mcml
