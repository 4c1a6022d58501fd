#pragma once

#include "core/mcml/scorer.h"
#include "gpu/timeline.h"

namespace unscatter::gpu {

inline constexpr int kWalkThreads = 256;

/// A thread's photon, and the numbers that its warp has reserved, between launches.
struct alignas(16) Walker {
  mcml::Photon<float> photon;
  mcml::PhotonState state;
  std::uint64_t next_number;
  std::uint32_t numbers_left;
};

/// All zero at the start of an assignment.
struct WalkStatus {
  std::uint64_t reserved;  ///< Photons that warps have taken.
  std::uint32_t picks;     ///< How often a block has looked for a run.
  std::int32_t busy_blocks;
};

/// All pointers are to the device.
struct WalkWork {
  mcml::Tables tables;
  int runs;
  const mcml::Assignment* assignments;
  std::uint64_t* reserved;  ///< For each run, how many photons are taken. It overshoots.
  std::uint64_t* tallies;
  WalkStatus* status;
  int* block_runs;            ///< For each block, 1 + the run that it is in the middle of, or 0.
  Walker* walkers;            ///< For each thread.
  mcml::Paths<float>* paths;  ///< Likewise.
  std::uint32_t cycles;
};

/// Loads the kernel, and returns how many of its blocks one multiprocessor holds.
int load_walk_kernel();

/// Walks photons for `work.cycles`, going on from where the launch before stopped.
void launch_walk(Timeline& timeline, const WalkWork& work, int blocks);

}  // namespace unscatter::gpu
