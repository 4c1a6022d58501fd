#pragma once
// Every pass is a kernel, with a thread or a team for each item.

#include "gpu/kernels.h"
#include "gpu/warp_matrix.cuh"

namespace unscatter::gpu {

template <class Kind>
struct Piece {
  Kind pass;
  std::int64_t first;
  std::int64_t count;
};

template <class Kind>
constexpr int kItemThreads = 1;
template <TeamPass Kind>
constexpr int kItemThreads<Kind> = Kind::kTeam;

template <class Kind>
constexpr bool kInLanes = std::derived_from<Kind, LanePass>;

/// The items of a LanePass take unequal times. With a block of its own, one that is done gives its
/// place to the next at once.
template <class Kind>
constexpr int kBlockThreads = kItemThreads<Kind> > (kInLanes<Kind> ? 1 : kWarp) ? kItemThreads<Kind>
                                                                                : 128;

template <class Kind>
constexpr int kBlockItems = kBlockThreads<Kind> / kItemThreads<Kind>;

template <class Kind>
using TeamOf = std::conditional_t<
    kItemThreads<Kind> == 1, Alone,
    std::conditional_t<kItemThreads<Kind> == kWarp, WarpTeam, BlockTeam<kItemThreads<Kind>>>>;

/// The handle that a LanePass is called with.
template <class Team>
struct Item {
  using Real = float;

  int index;
  int row;
  Team team;

  __device__ static TeamVector<float>* memory() {
    extern __shared__ TeamVector<float> shared[];
    return shared;
  }
  template <class Read>
  __device__ float gather(Read read) const {
    return read(index);
  }
  __device__ float load(const float* array) const { return array[index]; }
  template <class Word>
  __device__ void store(float value, Word* array) const {
    array[index] = static_cast<Word>(value);
  }
  __device__ void set_bits(bool mask, std::uint32_t bits, std::uint32_t* array) const {
    if (mask) {
      atomicOr(&array[index], bits);
    }
  }
};

/// Blocks of one warp are kept to few enough registers for 16 to share a multiprocessor. An H100
/// then runs a line of 1600 pixels all at once.
template <class Kind>
__global__ void __launch_bounds__(kBlockThreads<Kind>, kBlockThreads<Kind> == kWarp ? 16 : 0)
    run_pass(const __grid_constant__ Piece<Kind> piece) {
  const std::int64_t item = std::int64_t{blockIdx.x} * kBlockItems<Kind> +
                            (kBlockItems<Kind> > 1 ? threadIdx.x / kItemThreads<Kind> : 0);
  if (item >= piece.count) {
    return;
  }
  if constexpr (kInLanes<Kind>) {
    piece.pass(Item<TeamOf<Kind>>{.index = static_cast<int>(piece.first + item),
                                  .row = static_cast<int>(blockIdx.y)});
  } else if constexpr (TeamPass<Kind>) {
    piece.pass(piece.first + item, TeamOf<Kind>());
  } else {
    piece.pass(piece.first + item);
  }
}

/// Specialise this for a pass that has a kernel of its own.
template <class Kind>
struct Launcher {
  static void load() {
    load_kernel(run_pass<Kind>, kInLanes<Kind> ? sizeof(float) * LanePass::kMostMemoryWords : 0);
  }

  static void launch(Timeline& timeline, const void* pass, std::int64_t first, std::int64_t count) {
    const Piece<Kind> piece{
        .pass = *static_cast<const Kind*>(pass), .first = first, .count = count};
    LaunchShape shape{.blocks = blocks_for(count, kBlockItems<Kind>),
                      .threads = kBlockThreads<Kind>};
    if constexpr (kInLanes<Kind>) {
      shape.blocks.y = piece.pass.rows;
      shape.shared_bytes = sizeof(float) * piece.pass.memory_words;
    }
    timeline.launch(Kind::kName, run_pass<Kind>, shape, piece);
  }
};

template <class... Kinds>
Kernels compile(PassList<Kinds...> /*passes*/) {
  static constexpr std::array kKernels = {
      CompiledPass<Code>{&kKindOf<Kinds>, {Launcher<Kinds>::load, Launcher<Kinds>::launch}}...};
  return kKernels;
}

}  // namespace unscatter::gpu
