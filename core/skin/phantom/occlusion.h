#pragma once

#include "core/skin/phantom/scene.h"

namespace unscatter::skin {

/// One scan of a cuff occlusion test. The skin rests for a minute, and uses up its oxygen for three
/// while a cuff stops the flow. On release it flushes (reactive hyperaemia), and then settles. The
/// curves are made up, to resemble measured ones.
struct Occlusion {
  static constexpr double kCuffOnS = 60;
  static constexpr double kCuffOffS = 240;
  static constexpr double kEndS = 380;

  int scan = 0;
  double seconds = 0;
  double light = 1;  ///< Relative to that on the white.

  /// Of so many that are evenly spread over the test. Their light varies by 20% either way.
  static Occlusion at(int scan, int scans);

  /// What a spot that is at rest shows then. Its skin stays within Scene::skins.
  [[nodiscard]] Spot changed(Spot spot) const;
};

}  // namespace unscatter::skin
