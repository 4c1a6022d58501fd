#pragma once
// The threads of a warp or of a block, as the `Team` of core's cooperative functions. Sums are
// taken in a fixed order, so they are bit-identical in every thread and every run.

#include <array>

#include "gpu/warp.cuh"

namespace unscatter::gpu {

struct WarpTeam {
  static constexpr int kSize = kWarp;

  __device__ static int rank() { return static_cast<int>(lane()); }
  __device__ static int size() { return kWarp; }
  __device__ static void sync() { __syncwarp(); }

  template <class Number, std::size_t N>
  __device__ static std::array<Number, N> total(std::array<Number, N> sums) {
#pragma unroll
    for (Number& sum : sums) {
      sum = warp_total(sum);
    }
    return sums;
  }

  __device__ static float least(float own) {
#if __CUDA_ARCH__ >= 800
    // Flipping a negative float's other bits puts it in order among integers.
    const auto flipped = [](int bits) { return bits ^ ((bits >> 31) & 0x7FFFFFFF); };
    return __int_as_float(flipped(__reduce_min_sync(kAllLanes, flipped(__float_as_int(own)))));
#else
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
      own = fminf(own, __shfl_xor_sync(kAllLanes, own, distance));
    }
    return own;
#endif
  }
};

template <int Threads>
struct BlockTeam {
  __device__ static int rank() { return static_cast<int>(threadIdx.x); }
  __device__ static int size() { return Threads; }
  __device__ static void sync() { __syncthreads(); }

  template <class Body>
  __device__ static void by_warp(int count, Body body) {
    if (rank() / kWarp < count) {
      body(rank() / kWarp, WarpTeam());
    }
    __syncthreads();
  }

  /// Through shared memory and a thread for each sum, since shuffles would move every one of them
  /// through every thread five times.
  template <class Number, std::size_t N>
  __device__ static std::array<Number, N> total(std::array<Number, N> sums) {
    constexpr int kParts = 8;  // Threads that share a sum.
    static_assert(N * kParts <= Threads && Threads % kWarp == 0);
    __shared__ Number terms[N][Threads + kParts];  // Padded, to spread a warp over the banks.
    __shared__ Number totals[N];
#pragma unroll
    for (std::size_t i = 0; i < N; ++i) {
      terms[i][threadIdx.x] = sums[i];
    }
    __syncthreads();
    const unsigned which = ::min(threadIdx.x / kParts, unsigned{N - 1});
    Number part = 0;
#pragma unroll
    for (int term = 0; term < Threads; term += kParts) {
      part += terms[which][term + threadIdx.x % kParts];
    }
    part = warp_total<kParts>(part);
    if (threadIdx.x == which * kParts) {
      totals[which] = part;
    }
    __syncthreads();
#pragma unroll
    for (std::size_t i = 0; i < N; ++i) {
      sums[i] = totals[i];
    }
    return sums;
  }
};

}  // namespace unscatter::gpu
