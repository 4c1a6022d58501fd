#pragma once

#include <numbers>

namespace unscatter {

/// In radians.
inline constexpr double kDegree = std::numbers::pi / 180;

}  // namespace unscatter
