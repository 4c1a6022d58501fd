#include "core/imaging/filter_passes.h"
#include "core/imaging/frames/frame.h"
#include "gpu/passes.cuh"

namespace unscatter::gpu {
namespace {

/// A block of the matrix product makes a square of kTileBands bands, two by two in each thread.
constexpr int kTileBands = 32;
constexpr int kTileThreads = kTileBands / 2;
constexpr int kTilePixels = 64;

/// The grid is tiles by tiles by slices.
__global__ void __launch_bounds__(kTileThreads* kTileThreads)
    filter_products(const __grid_constant__ Piece<MultiplySpectra> piece) {
  if (blockIdx.x > blockIdx.y) {
    return;
  }
  const NoiseFilter& filter = piece.pass.filter;
  const int slice = static_cast<int>(piece.first + blockIdx.z);
  const int first_column = blockIdx.x * kTileBands;
  const int first_row = blockIdx.y * kTileBands;
  const int end = filter.slice_start(slice + 1);
  const auto sample = [&](int pixel, int band) {
    return pixel < end && band < filter.bands ? filter.spectra[pixel * filter.bands + band] : 0.0F;
  };

  __shared__ float rows[kTilePixels][kTileBands];
  __shared__ float columns[kTilePixels][kTileBands];
  float sums[2][2] = {};
  for (int first = filter.slice_start(slice); first < end; first += kTilePixels) {
#pragma unroll
    for (int base = 0; base < kTilePixels * kTileBands; base += kTileThreads * kTileThreads) {
      const int i = base + threadIdx.y * kTileThreads + threadIdx.x;
      rows[i / kTileBands][i % kTileBands] =
          sample(first + i / kTileBands, first_row + i % kTileBands);
      columns[i / kTileBands][i % kTileBands] =
          sample(first + i / kTileBands, first_column + i % kTileBands);
    }
    __syncthreads();
#pragma unroll 16
    for (int pixel = 0; pixel < kTilePixels; ++pixel) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        sums[i / 2][i % 2] +=
            rows[pixel][2 * threadIdx.y + i / 2] * columns[pixel][2 * threadIdx.x + i % 2];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int row = first_row + 2 * threadIdx.y + i / 2;
    const int column = first_column + 2 * threadIdx.x + i % 2;
    if (row < filter.bands && column <= row) {
      filter.products[(slice * filter.bands + row) * filter.bands + column] = sums[i / 2][i % 2];
    }
  }
}

}  // namespace

template <>
struct Launcher<MultiplySpectra> {
  static void load() { load_kernel(filter_products); }

  static void launch(Timeline& timeline, const void* pass, std::int64_t first, std::int64_t count) {
    const Piece<MultiplySpectra> piece{*static_cast<const MultiplySpectra*>(pass), first, count};
    const unsigned tiles = blocks_for(piece.pass.filter.bands, kTileBands);
    timeline.launch(
        MultiplySpectra::kName, filter_products,
        {.blocks = dim3(tiles, tiles, count), .threads = dim3(kTileThreads, kTileThreads)}, piece);
  }
};

Kernels imaging_kernels() {
  return compile(FilterPasses() + FramePasses::Kinds());
}

}  // namespace unscatter::gpu
