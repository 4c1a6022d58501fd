#include "gpu/noise_filter.h"
#include "gpu/team.cuh"

namespace unscatter::gpu {
namespace {

constexpr int kPixelsPerBlock = 4;
constexpr int kBlockThreads = 192;
/// A block of the matrix product makes a square of kTile bands, two by two in each thread.
constexpr int kTile = 32;
constexpr int kTileThreads = kTile / 2;
constexpr int kTilePixels = 64;

struct FilterWork {
  NoiseFilter filter;
  CalibratedLine line;
  FilteredLine filtered;
};

__device__ int warps_pixel() {
  return static_cast<int>(blockIdx.x * kPixelsPerBlock + threadIdx.y);
}

__global__ void __launch_bounds__(kWarp* kPixelsPerBlock)
    filter_gather(const __grid_constant__ FilterWork work) {
  if (warps_pixel() < work.filter.pixels) {
    work.filter.gather(WarpTeam{}, work.line, warps_pixel());
  }
}

/// The grid is tiles by tiles by slices.
__global__ void __launch_bounds__(kTileThreads* kTileThreads)
    filter_products(const __grid_constant__ FilterWork work) {
  if (blockIdx.x > blockIdx.y) {
    return;
  }
  const NoiseFilter& filter = work.filter;
  const int first_column = blockIdx.x * kTile;
  const int first_row = blockIdx.y * kTile;
  const int end = filter.slice_start(blockIdx.z + 1);
  const auto sample = [&](int pixel, int band) {
    return pixel < end && band < filter.bands ? filter.spectra[pixel * filter.bands + band] : 0.0F;
  };

  __shared__ float rows[kTilePixels][kTile];
  __shared__ float columns[kTilePixels][kTile];
  float sums[2][2] = {};
  for (int first = filter.slice_start(blockIdx.z); first < end; first += kTilePixels) {
#pragma unroll
    for (int base = 0; base < kTilePixels * kTile; base += kTileThreads * kTileThreads) {
      const int i = base + threadIdx.y * kTileThreads + threadIdx.x;
      rows[i / kTile][i % kTile] = sample(first + i / kTile, first_row + i % kTile);
      columns[i / kTile][i % kTile] = sample(first + i / kTile, first_column + i % kTile);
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
      filter.products[(blockIdx.z * filter.bands + row) * filter.bands + column] =
          sums[i / 2][i % 2];
    }
  }
}

__global__ void __launch_bounds__(kBlockThreads)
    filter_update(const __grid_constant__ FilterWork work) {
  work.filter.update(BlockTeam<kBlockThreads>{}, blockIdx.x);
}

/// One block, with a warp for each component.
__global__ void __launch_bounds__(kWarp* NoiseFilter::kComponents)
    filter_basis(const __grid_constant__ FilterWork work) {
  const int component = threadIdx.y;
#pragma unroll 1
  for (int earlier = 0; earlier + 1 < NoiseFilter::kComponents; ++earlier) {
    if (earlier < component) {
      work.filter.orthogonalise(WarpTeam{}, component, earlier);
    }
    __syncthreads();
  }
  work.filter.adopt(WarpTeam{}, component);
}

__global__ void __launch_bounds__(kWarp* kPixelsPerBlock)
    filter_apply(const __grid_constant__ FilterWork work) {
  if (warps_pixel() < work.filter.pixels) {
    work.filter.apply(WarpTeam{}, work.line, warps_pixel(), work.filtered);
  }
}

}  // namespace

void load_filter_kernels() {
  for (const auto kernel :
       {filter_gather, filter_products, filter_update, filter_basis, filter_apply}) {
    load_kernel(kernel);
  }
}

void launch_filter(Timeline& timeline, const NoiseFilter& filter, const CalibratedLine& line,
                   const FilteredLine& filtered) {
  const FilterWork work{.filter = filter, .line = line, .filtered = filtered};
  const LaunchShape by_pixel{.blocks = blocks_for(filter.pixels, kPixelsPerBlock),
                             .threads = dim3(kWarp, kPixelsPerBlock)};
  const unsigned tiles = blocks_for(filter.bands, kTile);
  timeline.launch(Step::kFilterGather, filter_gather, by_pixel, work);
  timeline.launch(Step::kFilterProducts, filter_products,
                  {.blocks = dim3(tiles, tiles, NoiseFilter::kSlices),
                   .threads = dim3(kTileThreads, kTileThreads)},
                  work);
  timeline.launch(Step::kFilterUpdate, filter_update,
                  {.blocks = filter.bands, .threads = kBlockThreads}, work);
  timeline.launch(Step::kFilterBasis, filter_basis,
                  {.blocks = 1, .threads = dim3(kWarp, NoiseFilter::kComponents)}, work);
  timeline.launch(Step::kFilterApply, filter_apply, by_pixel, work);
}

}  // namespace unscatter::gpu
