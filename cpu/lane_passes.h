// A LanePass with an item in each SIMD lane. Only for files that are compiled once for each
// instruction set.
#pragma once

#include "core/numerics/team_matrix.h"
#include "cpu/kernels.h"
#include "cpu/lanes.h"

namespace unscatter::cpu::UNSCATTER_SIMD {

static_assert(kTaskLanes % kLanes == 0);

/// The handle that a LanePass is called with. Lanes past the last item repeat it.
struct Items {
  using Real = Lanes;

  int first;
  int count;
  int row;
  TeamVector<Lanes>* scratch;
  Alone team;

  [[nodiscard]] TeamVector<Lanes>* memory() const { return scratch; }

  template <class Read>
  [[nodiscard]] Lanes gather(Read read) const {
    Lanes::Array values;
    for (int lane = 0; lane < kLanes; ++lane) {
      values[lane] = read(first + std::min(lane, count - 1));
    }
    return Lanes::load(values.data());
  }

  [[nodiscard]] Lanes load(const float* array) const {
    return count == kLanes ? Lanes::load(array + first)
                           : gather([&](int item) { return array[item]; });
  }

  template <class Word>
  void store(Lanes lanes, Word* array) const {
    const Lanes::Array values = lanes.to_array();
    for (int lane = 0; lane < count; ++lane) {
      array[first + lane] = static_cast<Word>(values[lane]);
    }
  }

  void set_bits(LaneMask mask, std::uint32_t bits, std::uint32_t* array) const {
    const Lanes::Array chosen = indicator<Lanes>(mask).to_array();
    for (int lane = 0; any(mask) && lane < count; ++lane) {
      array[first + lane] |= chosen[lane] > 0 ? bits : 0;
    }
  }
};

/// Flattened, since an inline function left out of line here could be the copy that the linker
/// keeps for a processor that cannot run it.
template <class Kind>
[[gnu::flatten]] void run_in_lanes(const void* erased, std::int64_t first, std::int64_t end) {
  const Kind& pass = *static_cast<const Kind*>(erased);
  std::array<TeamVector<Lanes>,
             1 + (LanePass::kMostMemoryWords * sizeof(Lanes) / sizeof(TeamVector<Lanes>))>
      scratch;
  for (; first < end; first += kLanes) {
    for (int row = 0; row < pass.rows; ++row) {
      pass(Items{.first = static_cast<int>(first),
                 .count = static_cast<int>(std::min<std::int64_t>(end - first, kLanes)),
                 .row = row,
                 .scratch = scratch.data()});
    }
  }
}

template <class... Kinds>
consteval auto compile(PassList<Kinds...> /*passes*/) {
  return std::array{CompiledPass<Code>{
      &kKindOf<Kinds>,
      {.run = run_in_lanes<Kinds>, .least_items = kTaskLanes, .in_lanes = true}}...};
}

}  // namespace unscatter::cpu::UNSCATTER_SIMD
