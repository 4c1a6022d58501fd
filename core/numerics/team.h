#pragma once
// The vocabulary of code that several threads run together.
//
// Such code is a template over `Team`, which gpu/team.cuh defines for warps and blocks:
//
//   rank(), size()   a thread takes the items rank, rank + size and so on
//   total(array)     the sums over the team, for each of its threads
//   sync()           after it, each thread sees what the others wrote

namespace unscatter {

/// A team of one thread.
struct Alone {
  static int rank() { return 0; }
  static int size() { return 1; }
  static void sync() {}
  template <class Sums>
  static Sums total(const Sums& own) {
    return own;
  }
};

}  // namespace unscatter
