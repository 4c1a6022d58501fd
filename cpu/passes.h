// Every pass is a loop over its items.
#pragma once

#include <array>

#include "cpu/kernels.h"

namespace unscatter::cpu {

/// Specialise this for a pass that is faster in another order.
template <class Kind>
void run_items(const Kind& pass, std::int64_t first, std::int64_t end) {
  for (std::int64_t item = first; item < end; ++item) {
    run_alone(pass, item);
  }
}

template <class Kind>
void run_pass(const void* pass, std::int64_t first, std::int64_t end) {
  run_items(*static_cast<const Kind*>(pass), first, end);
}

template <class... Kinds>
Kernels compile(PassList<Kinds...> /*passes*/) {
  static constexpr std::array kKernels = {CompiledPass<Code>{
      &kKindOf<Kinds>, {.run = run_pass<Kinds>, .least_items = TeamPass<Kinds> ? 1 : 16}}...};
  return kKernels;
}

}  // namespace unscatter::cpu
