// A block keeps to one run until that run has no photons left, and then helps with another. So a
// run's constants are the same across a block, and its hottest tallies can stay in shared memory.
#include <climits>

#include "core/mcml/tracker.h"
#include "core/mcml/walk.h"
#include "core/numerics/atomic.h"
#include "gpu/walk_kernel.h"
#include "gpu/walk_tally.cuh"

namespace unscatter::gpu {
namespace {

/// A block's shared memory for paths and tallies, within the 48 kB that every card allows.
constexpr std::uint32_t kSharedWords = 12'000;

/// How many of a run's first tally words a block keeps.
__host__ __device__ std::uint32_t window_words(const WalkWork& work) {
  return std::min(work.words, kSharedWords - Tally::kOwnWords - (work.path_layers * kWalkThreads));
}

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
    const bool spare = work.tables.run_parameters[run].walk == work.walk &&
                       __ldcg(work.reserved + run) < assignment.end - assignment.first;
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
  // Many at first, since all warps queue for one counter. Then few, so that they end together.
  const std::uint64_t left = assignment.end - std::max(assignment.first, walker.next_number);
  const std::uint64_t wanted = std::clamp<std::uint64_t>(left >> 16U, 64, 1024);
  std::uint64_t taken = 0;
  if (lane() == 0) {
    taken = atomic_add(work.reserved[run], wanted);
  }
  walker.next_number = assignment.first + __shfl_sync(kAllLanes, taken, 0);
  if (walker.next_number < assignment.end) {
    walker.numbers_left = std::min(assignment.end - walker.next_number, wanted);
    if (lane() == 0) {
      atomic_add(work.status->reserved, walker.numbers_left);
    }
  }
}

/// One warp's share of a run. True if the warp has finished it, and false if time ran out.
template <mcml::Features Needs>
__device__ bool walk_run(const WalkWork& work, int run, const mcml::Tracker<Needs, Tally>& tracker,
                         const mcml::Scratch& scratch, Deadline deadline, Walker& walker,
                         mcml::PathsByDepth<float>& paths) {
  mcml::Photon<float>& photon = walker.flight.packet.photon;
  // The vote keeps this in a register.
  const bool watches_crossings = __all_sync(kAllLanes, tracker.watches_crossings());
  const int draws_per_review = tracker.draws_per_review();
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
        walker.flight = tracker.start_of(walker.next_number + rank);
        tracker.launch(walker.next_number + rank, photon, walker.state, scratch);
        paths = {};
      }
      const std::uint32_t used = std::min<std::uint32_t>(__popc(idle), walker.numbers_left);
      walker.next_number += used;
      walker.numbers_left -= used;
    }

    // Lanes without weight stay in the loop. If they left it, they would be slow to join the rest.
    const bool walking = photon.weight > 0;
    std::uint32_t spare_bits;
    int draws = draws_per_review;
#pragma unroll 1
    do {
      const bool has_weight = photon.weight > 0;
      // A lane that has ended repeats its last draw, which its review uses.
      walker.state.draws += has_weight;
      const mcml::Draw draw = tracker.random().draw(walker.state.number, walker.state.draws);
      spare_bits = draw.spare_bits;
      if (has_weight) {
        const float layer_before = photon.layer;
        tracker.advance(walker.flight, paths, true, draw.steps,
                        [&](const mcml::Collision<float>& collision, bool) {
                          tracker.score_collision(walker.state, collision);
                        });
        // Paths alone are added up sooner than it is found out whether they need be.
        if (watches_crossings && (!Needs.bins || photon.layer != layer_before)) {
          tracker.cross(layer_before, walker.flight.packet.history, walker.state, scratch);
        }
      }
    } while (--draws > 0);

    const float uniform = mcml::spare_variate(spare_bits);
    if (walking) {
      tracker.review(walker.flight.packet, walker.state, scratch, tracker.window_of(photon),
                     uniform);
    }
    const bool ended = walking && photon.weight == 0;
    if (ended) {
      tracker.score_packet(walker.flight, paths, walker.state, scratch, uniform);
    }
    __syncwarp();  // Those that were scored would go on apart from the others.
    if (ended) {
      tracker.follow_up(walker.flight, walker.state, scratch, uniform);
    }
  } while (!__any_sync(kAllLanes, deadline.passed()));
  return false;
}

/// Lets the compiler drop the registers of what a walk does not use.
template <mcml::Features Needs>
__device__ Walker without_unused(Walker walker) {
  mcml::Packet<float>& packet = walker.flight.packet;
  if constexpr (!Needs.radial) {
    packet.photon.x_cm = packet.photon.y_cm = packet.photon.ux = packet.photon.uy = 0;
  }
  if constexpr (!Needs.paths) {
    packet.history.path_cm = packet.history.deepest_cm = 0;
  }
  if constexpr (!Needs.time) {
    packet.history.optical_path_cm = 0;
  }
  return walker;
}

/// By the whole block. True if it has finished the run.
template <mcml::Features Needs>
__device__ bool resume_run(const WalkWork& work, int run, const mcml::RunParameters& parameters,
                           const mcml::Assignment& assignment, Tally tally, float* shared_paths,
                           Deadline deadline, bool was_suspended) {
  const int thread = (blockIdx.x * kWalkThreads) + threadIdx.x;
  const mcml::Strided kept{.first = work.scratch + thread,
                           .stride = static_cast<int>(gridDim.x) * kWalkThreads};
  const mcml::Scratch scratch{.paths_cm = {.first = static_cast<float*>(__cvta_shared_to_generic(
                                               held_address(shared_paths + threadIdx.x))),
                                           .stride = kWalkThreads},
                              .store = kept + work.path_layers};
  Walker walker{};
  mcml::PathsByDepth<float> paths{};
  if (was_suspended) {
    walker = work.walkers[thread];
    if constexpr (Needs.reweighted) {
      paths = work.paths[thread];
    }
    for (int layer = 0; Needs.paths && layer < work.path_layers; ++layer) {
      scratch.paths_cm[layer] = kept[layer];
    }
  }
  const mcml::Tracker<Needs, Tally> tracker(work.tables, parameters, assignment, tally);
  const bool finished =
      __syncthreads_and(walk_run<Needs>(work, run, tracker, scratch, deadline, walker, paths));
  if (!finished) {
    work.walkers[thread] = without_unused<Needs>(walker);
    if constexpr (Needs.reweighted) {
      work.paths[thread] = paths;
    }
    for (int layer = 0; Needs.paths && layer < work.path_layers; ++layer) {
      kept[layer] = scratch.paths_cm[layer];
    }
  }
  return finished;
}

template <class Record>
__device__ void copy_by_block(const Record& from, Record& to) {
  static_assert(sizeof from <= kWalkThreads * sizeof(int));
  if (threadIdx.x < sizeof from / sizeof(int)) {
    reinterpret_cast<int*>(&to)[threadIdx.x] = reinterpret_cast<const int*>(&from)[threadIdx.x];
  }
}

template <int Walk>
__global__ void __launch_bounds__(kWalkThreads, 4)
    walk_photons(const __grid_constant__ WalkWork work) {
  constexpr mcml::Features kNeeds = mcml::kWalks[Walk];
  extern __shared__ std::uint32_t window[];
  __shared__ mcml::RunParameters parameters;
  __shared__ mcml::Assignment assignment;
  const Deadline deadline{.start = Deadline::now(), .cycles = work.cycles};
  const std::uint32_t size = window_words(work);
  for (std::uint32_t word = threadIdx.x; word < size + Tally::kOwnWords; word += blockDim.x) {
    window[word] = 0;
  }

  const int run_before = work.block_runs[blockIdx.x] - 1;
  int run = run_before;
  do {
    const bool was_suspended = run >= 0;
    if (!was_suspended && (run = pick_run(work)) < 0) {
      break;
    }
    copy_by_block(work.tables.run_parameters[run], parameters);
    copy_by_block(work.assignments[run], assignment);
    __syncthreads();

    const Tally tally{
        .window = window, .size = size, .words = work.tallies + parameters.first_word};
    const bool finished = resume_run<kNeeds>(
        work, run, parameters, assignment, tally,
        reinterpret_cast<float*>(window + size + Tally::kOwnWords), deadline, was_suspended);
    tally.flush(parameters.words);
    run = finished ? -1 : run;
  } while (run < 0 && !__syncthreads_or(deadline.passed()));

  if (threadIdx.x == 0 && run != run_before) {
    work.block_runs[blockIdx.x] = run + 1;
    atomicAdd(&work.status->busy_blocks, int{run >= 0} - int{run_before >= 0});
  }
}

template <int... Walks>
auto compile_walks(std::integer_sequence<int, Walks...> /*all*/) {
  return std::array{walk_photons<Walks>...};
}

const auto kWalkKernels = compile_walks(std::make_integer_sequence<int, mcml::kWalks.size()>());

}  // namespace

int load_walk_kernels() {
  int fewest = INT_MAX;
  for (const auto kernel : kWalkKernels) {
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, kWalkThreads,
                                                        kSharedWords * sizeof(std::uint32_t)),
          "loading kernels");
    fewest = std::min(fewest, blocks);
  }
  return fewest;
}

void launch_walk(Timeline& timeline, const WalkWork& work, int blocks) {
  const std::size_t shared_words =
      window_words(work) + Tally::kOwnWords + (work.path_layers * kWalkThreads);
  timeline.launch(mcml::Walk::kName, kWalkKernels[work.walk],
                  {.blocks = blocks,
                   .threads = kWalkThreads,
                   .shared_bytes = shared_words * sizeof(std::uint32_t)},
                  work);
}

}  // namespace unscatter::gpu
