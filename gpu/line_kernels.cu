#include "gpu/line_kernels.h"
#include "gpu/warp_matrix.cuh"

namespace unscatter::gpu {
namespace {

constexpr int kSampleThreads = 128;

struct Pixel {
  using Real = float;

  int index;

  __device__ float reflectance(const CalibratedLine& line, int band) const {
    return line(index, band);
  }
  __device__ float load(const float* row) const { return row[index]; }

  template <class Word>
  __device__ void store(float value, Word* row) const {
    row[index] = static_cast<Word>(value);
  }
};

// These kernels have a block of one warp for each pixel, so a pixel that is done gives its place to
// the next at once.

__device__ Pixel pixel_of_block() {
  return {static_cast<int>(blockIdx.x)};
}

__device__ TeamVector<float>* team_memory() {
  extern __shared__ TeamVector<float> memory[];
  return memory;
}

/// A line of 1600 pixels needs 13 blocks at once on each multiprocessor of an H100.
constexpr int kResidentPixels = 16;

__global__ void __launch_bounds__(kWarp, kResidentPixels)
    fit_skin(const __grid_constant__ LineWork work) {
  store_fit(work, pixel_of_block(), WarpTeam{}, team_memory());
}

__global__ void __launch_bounds__(kWarp) fitted_spectrum(const __grid_constant__ LineWork work) {
  store_fitted_spectrum(work, pixel_of_block(), WarpTeam{}, team_memory());
}

/// With a row of blocks for each window.
__global__ void __launch_bounds__(kWarp) unmix(const __grid_constant__ LineWork work) {
  store_unmixed(work, blockIdx.y, pixel_of_block(), WarpTeam{}, team_memory());
}

__global__ void __launch_bounds__(kWarp) indices(const __grid_constant__ LineWork work) {
  store_indices(work, pixel_of_block(), WarpTeam{});
}

/// A thread for each pixel, and a row of blocks for each band, so that a block's threads share each
/// coefficient.
__global__ void __launch_bounds__(kSampleThreads)
    dermal_absorption(const __grid_constant__ LineWork work) {
  const Pixel pixel{static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x)};
  if (pixel.index < work.line.raw.format.pixels &&
      store_dermal_absorption(work, blockIdx.y, pixel)) {
    atomicOr(&work.result.flags()[pixel.index], skin::kDermalBandsMissing);
  }
}

static_assert(sizeof(float) * LineWork::kMostMemoryWords <= 48 * 1024,
              "every GPU gives a block this much shared memory");

}  // namespace

void load_line_kernels() {
  for (const auto kernel : {fit_skin, fitted_spectrum, unmix, indices, dermal_absorption}) {
    load_kernel(kernel, sizeof(float) * LineWork::kMostMemoryWords);
  }
}

void launch_kernel(Timeline& timeline, Step step, const LineWork& work) {
  const int pixels = work.line.raw.format.pixels;
  const auto by_warp = [&](void (*kernel)(LineWork), int rows, int memory_words) {
    timeline.launch(step, kernel,
                    {.blocks = dim3(pixels, rows),
                     .threads = kWarp,
                     .shared_bytes = sizeof(float) * memory_words},
                    work);
  };
  if (step == Step::kFitSkin) {
    by_warp(fit_skin, 1, work.memory_words(step));
  } else if (step == Step::kDermalAbsorption) {
    timeline.launch(
        step, dermal_absorption,
        {.blocks = dim3(blocks_for(pixels, kSampleThreads), work.bands), .threads = kSampleThreads},
        work);
  } else if (step == Step::kFittedSpectrum) {
    by_warp(fitted_spectrum, 1, work.memory_words(step));
  } else if (step == Step::kUnmix) {
    by_warp(unmix, work.unmixing.window_count, work.memory_words(step));
  } else if (step == Step::kIndices) {
    by_warp(indices, 1, 0);
  }
}

}  // namespace unscatter::gpu
