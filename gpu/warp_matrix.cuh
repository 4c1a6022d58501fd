// The two costliest steps of core/numerics/team_matrix.h, in forms that suit a warp. Include this
// before instantiating an Estimator on a WarpTeam.
#pragma once

#include "core/numerics/team_matrix.h"
#include "gpu/team.cuh"

namespace unscatter::gpu {

/// The side of a tensor core's tile.
inline constexpr int kTile = 8;

/// Calls `body` with `count` rounded up to a constant that suits the plain fit, the default fit or
/// any.
template <class Body>
__device__ __forceinline__ auto with_whole_tiles(int count, Body body) {
  if (count <= kTile) {
    return body(std::integral_constant<int, kTile>());
  }
  if (count <= 3 * kTile) {
    return body(std::integral_constant<int, 3 * kTile>());
  }
  return body(std::integral_constant<int, kTeamWidth>());
}

/// Each thread keeps its row in registers, and rotates it by one place at each step, so that the
/// pivot's column always comes first. By symmetry that column is the pivot's row, which the threads
/// pass to each other through two rows of `matrix` in turn. A row that has been the pivot is not
/// divided by it until the end.
__device__ __forceinline__ float sweep_all(WarpTeam /*team*/, TeamVector<float>* matrix, int count,
                                           int pivots, const TeamVector<float>& least_pivots) {
  return with_whole_tiles(count, [&](auto size) {
    constexpr int kSize = decltype(size)::value;
    const int own = static_cast<int>(lane());
    std::array<float, kSize> row;
#pragma unroll
    for (int j = 0; j < kSize; ++j) {
      row[j] = own < count && j < count ? matrix[own][j] : 0;
    }
    __syncwarp();

    float scale = 1;
    float raised = 0;
    int place = own;
#pragma unroll 1
    for (int step = 0; step < kSize; ++step) {
      TeamVector<float>& shared = matrix[step % 2];
      shared[place] = scale * row[0];
      const float least = least_pivots[step];
      __syncwarp();
      std::array<float, kSize> pivot;
#pragma unroll
      for (int j = 0; j < kSize; ++j) {
        pivot[j] = shared[j];
      }
      const bool sweeps = step < pivots;
      const bool is_pivot = sweeps && step == own;
      const float inverse = sweeps ? 1 / fmaxf(pivot[0], least) : 0;
      const float multiple = is_pivot ? 0 : row[0] * inverse;
      const float last = sweeps ? (is_pivot ? -1 : multiple) : row[0];
#pragma unroll
      for (int j = 1; j < kSize; ++j) {
        row[j - 1] = row[j] - multiple * pivot[j];
      }
      row[kSize - 1] = last;
      scale = is_pivot ? inverse : scale;
      raised += sweeps && !(least < pivot[0]) ? 1 : 0;
      place = own >= kSize ? own : (place == 0 ? kSize : place) - 1;
    }
    __syncwarp();
    if (own < count) {
#pragma unroll
      for (int j = 0; j < kSize; ++j) {
        matrix[own][j] = scale * row[j];
      }
    }
    __syncwarp();
    return raised;
  });
}

#if __CUDA_ARCH__ >= 800
/// On the tensor cores, whose TF32 inputs have 11 bits. Each number is split into two such
/// (3xTF32), which gives the sums float's precision.
__device__ __forceinline__ void add_products(WarpTeam /*team*/, TeamVector<float>* columns,
                                             int count, int length, bool starts,
                                             TeamVector<float>* sums) {
  struct Pair {
    unsigned near;  ///< At this thread's place along the columns.
    unsigned far;   ///< Four places on.
  };
  using Tile = std::array<float, 4>;  // This thread's share of 16 x 8 sums.
  const auto multiply = [](Tile& sum, Pair upper, Pair lower, Pair right) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(upper.near), "r"(lower.near), "r"(upper.far), "r"(lower.far), "r"(right.near),
          "r"(right.far));
  };
  const int group = static_cast<int>(lane() / 4);
  const int member = static_cast<int>(lane() % 4);
  with_whole_tiles(count, [&](auto size) {
    constexpr int kBlocks = decltype(size)::value / kTile;
    constexpr int kPairs = (kBlocks + 1) / 2;
    std::array<std::array<Tile, kBlocks>, kPairs> tiles{};
#pragma unroll
    for (int first = 0; first < kTeamWidth; first += kTile) {
      std::array<Pair, 2 * kPairs> high{};
      std::array<Pair, 2 * kPairs> low{};
#pragma unroll
      for (int block = 0; block < kBlocks; ++block) {
        const auto split = [&](int along, unsigned& leading, unsigned& rest) {
          const int column = (kTile * block) + group;
          const float value = column < count && along < length ? columns[column][along] : 0;
          leading = (__float_as_uint(value) + 0x1000U) & 0xFFFFE000U;
          rest = __float_as_uint(value - __uint_as_float(leading));
        };
        split(first + member, high[block].near, low[block].near);
        split(first + member + 4, high[block].far, low[block].far);
      }
#pragma unroll
      for (int i = 0; i < kPairs * kBlocks; ++i) {
        const int upper = 2 * (i / kBlocks);
        Tile& tile = tiles[i / kBlocks][i % kBlocks];
        multiply(tile, low[upper], low[upper + 1], high[i % kBlocks]);
        multiply(tile, high[upper], high[upper + 1], low[i % kBlocks]);
        multiply(tile, high[upper], high[upper + 1], high[i % kBlocks]);
      }
    }
#pragma unroll
    for (int i = 0; i < kBlocks * kBlocks; ++i) {
      const int block = i / kBlocks;
      if (const int row = (kTile * block) + group; row < count) {
        const Tile& tile = tiles[block / 2][i % kBlocks];
        auto& pair = *reinterpret_cast<float2*>(&sums[row][(kTile * (i % kBlocks)) + (2 * member)]);
        const float2 before = starts ? float2{} : pair;
        pair = {before.x + tile[2 * (block % 2)], before.y + tile[(2 * (block % 2)) + 1]};
      }
    }
  });
  __syncwarp();
}
#endif

}  // namespace unscatter::gpu
