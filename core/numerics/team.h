// The vocabulary of code that several threads run together.
//
// Such code is a template over `Team`, which gpu/team.cuh defines for warps and blocks:
//
//   rank(), size()   a thread takes the items rank, rank + size and so on
//   total(array)     the sums over the team, for each of its threads
//   least(value)     likewise the minimum; warps only
//   sync()           after it, each thread sees what the others wrote
#pragma once

#include "core/numerics/real.h"

namespace unscatter {

/// A team of one thread.
struct Alone {
  UNSCATTER_INLINE static int rank() { return 0; }
  UNSCATTER_INLINE static int size() { return 1; }
  UNSCATTER_INLINE static void sync() {}
  template <class Sums>
  UNSCATTER_INLINE static Sums total(const Sums& own) {
    return own;
  }
  template <class Real>
  UNSCATTER_INLINE static Real least(Real own) {
    return own;
  }
};

/// Calls `body(i)` for each i below `count` on one of the team's threads, and waits for them all.
template <class Team, class Body>
UNSCATTER_INLINE void share_out(Team team, int count, Body body) {
  UNSCATTER_ROLLED
  for (int i = team.rank(); i < count; i += team.size()) {
    body(i);
  }
  team.sync();
}

}  // namespace unscatter
