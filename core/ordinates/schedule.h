// The order of a sweep. Along one direction, a cell can be solved once those upwind of it are.
#pragma once

#include <functional>

#include "core/ordinates/body.h"
#include "core/ordinates/directions.h"

namespace unscatter::ordinates {

/// 16 x a cell, and a bit for each face across which lies a cell that is solved before it.
using Task = std::uint32_t;

/// One face of one cell along one direction.
UNSCATTER_INLINE std::uint64_t lag_key(int direction, std::uint32_t cell, int face) {
  return (static_cast<std::uint64_t>(direction) << 32U) | (4 * cell + face);
}

struct Schedule {
  /// Asks `cancelled` now and then, and throws Cancelled.
  Schedule(const Body& body, const Directions& directions, const std::function<bool()>& cancelled);

  /// All cells for each direction, level after level. Those of a level need only earlier levels.
  std::vector<Task> tasks;
  /// Where each direction's tasks of a level begin, for each level and one more.
  std::vector<std::uint32_t> starts;
  std::vector<std::uint32_t> widths;  ///< Of each level, in the direction where it is widest.
  /// Sorted keys of the faces that break cycles: their inflow is that of the sweep before.
  std::vector<std::uint64_t> lags;
};

}  // namespace unscatter::ordinates
