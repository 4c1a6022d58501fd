// Work that a device can run without knowing what it is for.
//
//   struct Double {
//     static constexpr const char* kName = "double";  // For the metrics.
//     float* values;
//     UNSCATTER_INLINE void operator()(std::int64_t item) const { values[item] *= 2; }
//   };
//   workspace.run(Double{values}, 0, count);
//
// The items of a pass may run in any order, or all at once. If it has a `kTeam`, that many of a
// GPU's threads share each item, and it is called with their `Team` too (see numerics/team.h).
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>

#include "core/numerics/team.h"

namespace unscatter {

template <class Kind>
concept TeamPass = requires { Kind::kTeam; };

/// The base of a pass that is written over `Real` (see numerics/real.h), so that a CPU gives each
/// item a SIMD lane. Its team, if it has one, is a warp. It is called once for each row, with a
/// handle on one item or on a register of them:
///
///   Real, row, team
///   memory()                     `memory_words` Reals that the team shares, as TeamVectors
///   gather(read)                 `read(item)` as a Real
///   load(array), store(x, array) each item's element
///   set_bits(mask, bits, array)  safe against the item's other rows
struct LanePass {
  /// Every GPU gives a block this much shared memory.
  static constexpr int kMostMemoryWords = 48 * 1024 / sizeof(float);

  int rows = 1;
  int memory_words = 0;
};

/// Stands for a type of pass, by its address.
struct PassKind {
  const char* name;
};

template <class Kind>
inline constexpr PassKind kKindOf{Kind::kName};

/// A subject lists its passes in one of these, from which each device makes its kernels.
template <class... Kinds>
struct PassList {
  template <class... More>
  constexpr PassList<Kinds..., More...> operator+(PassList<More...> /*more*/) const {
    return {};
  }
};

/// A pass of any kind. Copies share it.
class Pass {
 public:
  template <class Kind>
    requires requires { Kind::kName; }
  Pass(const Kind& pass) : kind_(&kKindOf<Kind>), pass_(std::make_shared<Kind>(pass)) {}

  [[nodiscard]] const PassKind* kind() const { return kind_; }
  [[nodiscard]] const void* get() const { return pass_.get(); }

 private:
  const PassKind* kind_;
  std::shared_ptr<const void> pass_;
};

/// Runs one item on this thread.
template <class Kind>
void run_alone(const Kind& pass, std::int64_t item) {
  if constexpr (TeamPass<Kind>) {
    pass(item, Alone());
  } else {
    pass(item);
  }
}

}  // namespace unscatter
