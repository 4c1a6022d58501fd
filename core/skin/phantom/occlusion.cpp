#include "core/skin/phantom/occlusion.h"

#include <algorithm>
#include <cmath>

namespace unscatter::skin {

Occlusion Occlusion::at(int scan, int scans) {
  // Steps of this angle never repeat, so the light has nothing to do with the cuff.
  constexpr double kGoldenAngle = 2.39996;
  return {.scan = scan,
          .seconds = kEndS * scan / (scans - 1),
          .light = 1 + (0.2 * std::cos(kGoldenAngle * scan))};
}

Spot Occlusion::changed(Spot spot) const {
  spot.irradiance *= light;
  spot.gloss *= light;
  if (!spot.skin || seconds <= kCuffOnS) {
    return spot;
  }
  const double released_s = std::max(seconds - kCuffOffS, 0.0);
  const double refilled = -std::expm1(-released_s / 8);
  const double starved = -std::expm1(-(seconds - released_s - kCuffOnS) / 70) * (1 - refilled);
  const double flushed = refilled * std::exp(-released_s / 50);
  Skin<double>& skin = *spot.skin;
  skin.oxygen_saturation =
      std::lerp(std::lerp(skin.oxygen_saturation, 0.12, starved), 0.97, flushed);
  skin.blood_fraction =
      std::min(skin.blood_fraction * (1 + (0.15 * starved) + (1.3 * flushed)), 0.1);
  return spot;
}

}  // namespace unscatter::skin
