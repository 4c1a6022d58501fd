#pragma once

#include "core/mcml/photon.h"

namespace unscatter::mcml {

/// The light that falls on the top surface, symmetric about the z axis.
struct Source {
  float radius_cm;
  bool gaussian;      ///< Then the irradiance at the radius is 1/e^2 of the peak.
  float widest_sine;  ///< Radiance is uniform up to this angle. 0 is along the normal.
  float index_ratio;  ///< Above the surface over below it.
  float entering;     ///< What the surface lets through along the normal.

  /// A packet just under the surface, less what the surface has reflected.
  [[nodiscard]] UNSCATTER_INLINE Photon<float> launch(const RandomStream& random,
                                                      std::uint64_t number) const {
    Photon<float> photon{.weight = entering, .layer = 1, .deepest_layer = 1, .uz = 1};
    if (radius_cm == 0 && widest_sine == 0) {
      return photon;
    }
    const auto [place, direction] = random.draw(number, 0);
    // All tallies are rings about the axis, so every packet may start on one ray from it.
    photon.x_cm = radius_cm * sqrt(gaussian ? 0.5F * abs(log(place.flight)) : place.flight);

    const float sine = widest_sine * sqrt(direction.polar);
    const Refraction<float> refraction = refract(sqrt(1 - sine * sine), index_ratio);
    const float azimuth = std::numbers::pi_v<float> * (2 * direction.azimuth_turns - 1);
    photon.weight = 1 - refraction.reflectance;
    photon.ux = index_ratio * sine * cos(azimuth);
    photon.uy = index_ratio * sine * sin(azimuth);
    photon.uz = refraction.cosine;
    return photon;
  }
};

}  // namespace unscatter::mcml
