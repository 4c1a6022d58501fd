#pragma once

#include "gpu/runtime.h"

namespace unscatter::gpu {

inline constexpr unsigned kAllLanes = ~0U;

/// This thread's place in its warp, for blocks whose width is a whole number of warps.
__device__ inline unsigned lane() {
  return threadIdx.x % kWarp;
}

/// A mask of the lanes below this thread's.
__device__ inline unsigned lanes_before() {
  return (1U << lane()) - 1;
}

/// `value`, by way of a shuffle, so that it is kept in a register. By the whole warp.
__device__ inline std::uint32_t held(std::uint32_t value) {
  return __shfl_sync(kAllLanes, value, lane());
}

/// An address in shared memory, which the compiler would otherwise work out anew at each use.
__device__ inline std::uint32_t held_address(const void* shared) {
  return held(static_cast<std::uint32_t>(__cvta_generic_to_shared(shared)));
}

/// The sum over each run of `Lanes` lanes, bit-identical in all of them.
template <int Lanes = kWarp, class Number>
__device__ inline Number warp_total(Number value) {
#pragma unroll
  for (int distance = Lanes / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kAllLanes, value, distance);
  }
  return value;
}

}  // namespace unscatter::gpu
