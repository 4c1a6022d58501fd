// A block's share of a run's tallies, as core/mcml/detectors/tally.h describes them.
//
// Only 32-bit additions are native in shared memory, so it holds the low halves of the run's first
// words, and carries into global memory.
#pragma once

#include "core/mcml/run_parameters.h"
#include "core/numerics/atomic.h"
#include "gpu/warp.cuh"

namespace unscatter::gpu {

/// True if the sum overflowed.
__device__ inline bool add_shared(std::uint32_t address, std::uint32_t units) {
  std::uint32_t before;
  asm volatile("atom.shared.add.u32 %0, [%1], %2;" : "=r"(before) : "r"(address), "r"(units));
  return before + units < units;
}

inline constexpr std::uint64_t kCarry = std::uint64_t{1} << 32U;

/// A warp's additions to one word are made one after another. So each lane has its own copy of
/// the words that nearly every photon adds to.
struct LaneTally {
  std::uint32_t address;
  std::uint64_t* words;

  __device__ void add(std::uint32_t word, std::uint32_t units) const {
    if (add_shared(address + (sizeof units * kWarp * word), units)) [[unlikely]] {
      atomic_add(words[word], kCarry);
    }
  }

  __device__ void add_wide(std::uint32_t word, std::uint64_t units) const {
    atomic_add(words[word], units);
  }
};

/// Made by the whole block.
struct Tally {
  /// After the window come a spare word for each lane, and then the lanes' copies.
  static constexpr std::uint32_t kOwnWords = kWarp * (1 + mcml::kBusiestWords);

  std::uint32_t* window;
  std::uint32_t size;
  std::uint64_t* words;
  // Being held, these also keep the compiler from merging a warp's additions to one word with a
  // scan, which costs more than the few threads that take part.
  std::uint32_t address = held_address(window);
  std::uint32_t spare = held(size + lane());

  __device__ void add(std::uint32_t word, std::uint32_t units) const {
    // Without a branch: a word beyond the window goes to this lane's spare word too.
    const bool carries = add_shared(address + (sizeof units * ::min(word, spare)), units);
    if (word >= size || carries) [[unlikely]] {
      atomic_add(words[word], word < size ? kCarry : units);
    }
  }

  __device__ void add_wide(std::uint32_t word, std::uint64_t units) const {
    atomic_add(words[word], units);
  }

  [[nodiscard]] __device__ LaneTally busiest() const {
    return {.address = address + (4 * (spare + kWarp)), .words = words};
  }

  /// Moves the sums to global memory. Between barriers.
  __device__ void flush(std::uint32_t count) const {
    for (std::uint32_t word = threadIdx.x; word < count && word < size; word += blockDim.x) {
      if (window[word] != 0) {
        atomic_add(words[word], window[word]);
        window[word] = 0;
      }
    }
    std::uint32_t* copies = window + size + kWarp;
    for (std::uint32_t i = threadIdx.x; i < kWarp * mcml::kBusiestWords; i += blockDim.x) {
      if (__any_sync(kAllLanes, copies[i] != 0)) {
        if (const std::uint64_t sum = warp_total(std::uint64_t{copies[i]}); lane() == 0) {
          atomic_add(words[i / kWarp], sum);
        }
        copies[i] = 0;
      }
    }
  }
};

}  // namespace unscatter::gpu
