// The vocabulary of code that several threads run together.
//
// Such code is a template over `Team`, which gpu/team.cuh defines for warps and blocks:
//
//   rank(), size()   a thread takes the items rank, rank + size and so on
//   total(array)     the sums over the team, for each of its threads
//   least(value)     likewise the minimum; warps only
//   sync()           after it, each thread sees what the others wrote
//   by_warp(n, body) calls body(i, warp) for each i below n, on the ith warp, and syncs; blocks
//   only
#pragma once

#include "core/numerics/real.h"

namespace unscatter {

inline constexpr int kWarp = 32;

/// The threads that run in step with the one that runs this code.
#ifdef __CUDA_ARCH__
inline constexpr int kWarpSize = kWarp;
#else
inline constexpr int kWarpSize = 1;
#endif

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
  template <class Body>
  UNSCATTER_INLINE static void by_warp(int count, Body body) {
    for (int i = 0; i < count; ++i) {
      body(i, Alone());
    }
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
