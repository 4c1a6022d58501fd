// A block keeps to one run until that run has no photons left, and then helps with another. So a
// run's constants are the same across a block, and its hottest tallies can stay in shared memory.
#include <climits>

#include "core/mcml/walk.h"
#include "core/numerics/atomic.h"
#include "gpu/walk_kernel.h"
#include "gpu/warp.cuh"

namespace unscatter::gpu {
namespace {

using mcml::TrackedState;

/// How many of a run's first tally words a block keeps, within the 48 kB that every card allows.
constexpr std::uint32_t kWindowWords = 12'000;
/// How many photons a warp reserves at a time: few, so that a run's last ones are shared evenly.
constexpr std::uint32_t kReservation = 64;
/// Nearly every check for ended walks finds one in some thread, and then costs the whole warp as
/// much as a step. Checking less often leaves ended threads idle for longer.
constexpr int kDrawsPerCheck = 5;

/// Only 32-bit additions are native in shared memory, so the window holds each word's low half and
/// carries into global memory.
struct Tally {
  std::uint32_t* window;
  std::uint64_t* words;

  __device__ void add(std::uint32_t word, std::uint32_t units) const {
    if (word >= kWindowWords) {
      atomic_add(words[word], units);
    } else if (atomicAdd(window + word, units) > ~units) {
      atomic_add(words[word], std::uint64_t{1} << 32U);
    }
  }

  /// By the whole block, between barriers.
  __device__ void flush(std::uint32_t count) const {
    for (std::uint32_t word = threadIdx.x; word < count && word < kWindowWords;
         word += blockDim.x) {
      if (window[word] != 0) {
        atomic_add(words[word], window[word]);
        window[word] = 0;
      }
    }
  }
};

struct Deadline {
  std::uint32_t start;
  std::uint32_t cycles;

  __device__ static std::uint32_t now() {
    std::uint32_t cycle;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(cycle));
    return cycle;
  }
  __device__ bool passed() const { return now() - start > cycles; }
};

/// The next run with photons to spare, or -1. Each search starts one run further on, which spreads
/// the blocks. By the whole block.
__device__ int pick_run(const WalkWork& work) {
  __shared__ int first;
  __shared__ int nearest;
  __syncthreads();
  if (threadIdx.x == 0) {
    first = atomicAdd(&work.status->picks, 1) % work.runs;
    nearest = INT_MAX;
  }
  __syncthreads();
  for (int base = 0; base < work.runs; base += blockDim.x) {
    const int offset = base + threadIdx.x;
    const int run = (first + offset) % work.runs;
    const mcml::Assignment& assignment = work.assignments[run];
    const bool spare = __ldcg(work.reserved + run) < assignment.end - assignment.first;
    if (spare) {
      atomicMin(&nearest, offset);
    }
    if (__syncthreads_or(spare)) {
      return (first + nearest) % work.runs;
    }
  }
  return -1;
}

/// Reserves more of a run's photons for the warp. It gets none if the run has none left.
__device__ void reserve(const WalkWork& work, int run, Walker& walker) {
  const mcml::Assignment& assignment = work.assignments[run];
  std::uint64_t taken = 0;
  if (lane() == 0) {
    taken = atomic_add(work.reserved[run], kReservation);
  }
  walker.next_number = assignment.first + __shfl_sync(kAllLanes, taken, 0);
  if (walker.next_number < assignment.end) {
    walker.numbers_left =
        std::min<std::uint64_t>(assignment.end - walker.next_number, +kReservation);
    if (lane() == 0) {
      atomic_add(work.status->reserved, walker.numbers_left);
    }
  }
}

/// One warp's share of a run. True if the warp has finished it, and false if time ran out.
template <TrackedState Tracked>
__device__ bool walk_run(const WalkWork& work, int run, const mcml::RunParameters& parameters,
                         Tally tally, Deadline deadline, Walker& walker,
                         mcml::Paths<float>& paths) {
  const mcml::RandomStream random{.seed = work.tables.seed, .stream = parameters.stream};
  const mcml::Stack stack{.media = work.tables.media + parameters.first_medium,
                          .layers = static_cast<float>(parameters.layers)};
  const mcml::Roulette roulette = work.assignments[run].roulette;
  const mcml::Scorer<Tracked, Tally> scorer{.parameters = parameters,
                                            .fibres = work.tables.fibres + parameters.first_fibre,
                                            .is_pilot = work.assignments[run].is_pilot,
                                            .tally = tally};
  mcml::Photon<float>& photon = walker.photon;
  bool exhausted = false;
  do {
    if (const unsigned idle = __ballot_sync(kAllLanes, photon.weight == 0); idle != 0) {
      if (walker.numbers_left == 0 && !exhausted) {
        reserve(work, run, walker);
        exhausted = walker.numbers_left == 0;
      }
      if (exhausted && idle == kAllLanes) {
        return true;
      }
      const std::uint32_t rank = __popc(idle & lanes_before());
      if (photon.weight == 0 && rank < walker.numbers_left) {
        walker.state = {.number = walker.next_number + rank};
        paths = {};
        photon = parameters.source.launch(random, walker.state.number);
      }
      const std::uint32_t used = std::min<std::uint32_t>(__popc(idle), walker.numbers_left);
      walker.next_number += used;
      walker.numbers_left -= used;
    }

    if (photon.weight > 0) {
      float dither;
#pragma unroll(Tracked == TrackedState::kEnds ? kDrawsPerCheck : 1)
      for (int draw = 0; draw < kDrawsPerCheck && photon.weight > 0; ++draw) {
        const auto variates = random.draw(walker.state.number, ++walker.state.draws);
        const float layer_before = photon.layer;
        mcml::advance<is_radial(Tracked)>(
            photon, true, stack, roulette, variates,
            [&](const mcml::Collision<float>& collision, bool) {
              scorer.score_collision(walker.state, collision);
            },
            [&](const mcml::Flight<float>& flight) {
              if constexpr (Tracked == TrackedState::kPaths) {
                record(paths, parameters.reweighting, flight);
              }
            });
        scorer.score_crossing(walker.state, layer_before, photon.layer);
        dither = variates.back().azimuth_turns;
      }
      if (scorer.is_over(walker.state, photon.weight)) {
        scorer.score_end(walker.state, photon, dither);
        if constexpr (Tracked == TrackedState::kPaths) {
          scorer.score_paths(paths, photon, dither);
        }
        photon.weight = 0;
      }
    }
  } while (!__any_sync(kAllLanes, deadline.passed()));
  return false;
}

/// Instantiated for each TrackedState, so that each holds only the registers that it needs.
template <TrackedState Tracked>
__device__ bool resume_run(const WalkWork& work, int run, const mcml::RunParameters& parameters,
                           Tally tally, Deadline deadline, bool was_suspended) {
  const unsigned thread = (blockIdx.x * blockDim.x) + threadIdx.x;
  Walker walker = was_suspended ? work.walkers[thread] : Walker{};
  mcml::Paths<float> paths{};
  if (Tracked == TrackedState::kPaths && was_suspended) {
    paths = work.paths[thread];
  }
  const bool finished =
      __syncthreads_and(walk_run<Tracked>(work, run, parameters, tally, deadline, walker, paths));
  if (!finished) {
    if constexpr (!is_radial(Tracked)) {
      walker.photon.x_cm = walker.photon.y_cm = walker.photon.ux = walker.photon.uy = 0;
    }
    work.walkers[thread] = walker;
    if constexpr (Tracked == TrackedState::kPaths) {
      work.paths[thread] = paths;
    }
  }
  return finished;
}

__global__ void __launch_bounds__(kWalkThreads, 4)
    walk_photons(const __grid_constant__ WalkWork work) {
  __shared__ std::uint32_t window[kWindowWords];
  __shared__ mcml::RunParameters parameters;
  const Deadline deadline{.start = Deadline::now(), .cycles = work.cycles};
  for (std::uint32_t word = threadIdx.x; word < kWindowWords; word += blockDim.x) {
    window[word] = 0;
  }

  const int run_before = work.block_runs[blockIdx.x] - 1;
  int run = run_before;
  do {
    const bool was_suspended = run >= 0;
    if (!was_suspended && (run = pick_run(work)) < 0) {
      break;
    }
    if (threadIdx.x == 0) {
      parameters = work.tables.run_parameters[run];
    }
    __syncthreads();

    // threadIdx.y is 0, but the compiler cannot know. Where it sees a warp add to one address it
    // merges the additions with a scan, which costs more than the few threads that take part.
    const Tally tally{.window = window + threadIdx.y,
                      .words = work.tallies + parameters.first_word};
    bool finished = false;
    if (parameters.tracked == TrackedState::kEnds) {
      finished =
          resume_run<TrackedState::kEnds>(work, run, parameters, tally, deadline, was_suspended);
    } else if (parameters.tracked == TrackedState::kDepth) {
      finished =
          resume_run<TrackedState::kDepth>(work, run, parameters, tally, deadline, was_suspended);
    } else if (parameters.tracked == TrackedState::kPaths) {
      finished =
          resume_run<TrackedState::kPaths>(work, run, parameters, tally, deadline, was_suspended);
    } else {
      finished =
          resume_run<TrackedState::kSpace>(work, run, parameters, tally, deadline, was_suspended);
    }
    tally.flush(parameters.words);
    run = finished ? -1 : run;
  } while (run < 0 && !__syncthreads_or(deadline.passed()));

  if (threadIdx.x == 0 && run != run_before) {
    work.block_runs[blockIdx.x] = run + 1;
    atomicAdd(&work.status->busy_blocks, int{run >= 0} - int{run_before >= 0});
  }
}

}  // namespace

int load_walk_kernel() {
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, walk_photons, kWalkThreads, 0),
        "loading kernels");
  return blocks;
}

void launch_walk(Timeline& timeline, const WalkWork& work, int blocks) {
  timeline.launch(mcml::Walk::kName, walk_photons, {.blocks = blocks, .threads = kWalkThreads},
                  work);
}

}  // namespace unscatter::gpu
