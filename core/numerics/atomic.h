#pragma once

#include <atomic>
#include <cstdint>

#include "core/numerics/real.h"

namespace unscatter {

/// Returns what the word held before.
UNSCATTER_INLINE std::uint64_t atomic_add(std::uint64_t& word, std::uint64_t amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(reinterpret_cast<unsigned long long*>(&word), amount);
#else
  return std::atomic_ref(word).fetch_add(amount, std::memory_order_relaxed);
#endif
}

}  // namespace unscatter
