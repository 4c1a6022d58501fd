#include "gpu/line_kernels.h"
#include "gpu/warp.cuh"

namespace unscatter::gpu {
namespace {

/// Few, so that a line's blocks spread evenly over the multiprocessors, and so that the spectra of
/// kMaxBands fit in the shared memory of every supported card.
constexpr int kFitPixelsPerBlock = 4;
constexpr int kSampleThreads = 128;

struct Pixel {
  using Real = float;

  int index;

  __device__ float reflectance(const skin::CalibratedLine& line, int band) const {
    return line(index, band);
  }
  __device__ float load(const float* row) const { return row[index]; }

  template <class Word>
  __device__ void store(float value, Word* row) const {
    row[index] = static_cast<Word>(value);
  }
};

/// One pixel's spectrum, with its bands dealt round a warp. Every thread gets the same bits from
/// `sum`, so the warp takes the fit's branches together.
struct WarpSpectrum {
  const float* reflectance;

  template <class Sums, class Add>
  __device__ Sums sum(int count, Add add) const {
    Sums sums{};
#pragma unroll 1
    for (int band = threadIdx.x; band < count; band += kWarp) {
      add(sums, band, reflectance[band]);
    }
    sums.merge(sums, [](float own, float) { return warp_total(own); });
    return sums;
  }
};

/// Calibrates and fits: a warp for each pixel. A thread reads back only the bands that it stored,
/// so the shared memory needs no barrier.
template <class Model>
__global__ void __launch_bounds__(kWarp* kFitPixelsPerBlock,
                                  Model::kCount < skin::kMaxParameters ? 3 : 2)
    fit_skin(const __grid_constant__ LineWork work) {
  extern __shared__ float spectra[];
  const Pixel pixel{static_cast<int>(blockIdx.x * kFitPixelsPerBlock + threadIdx.y)};
  if (pixel.index >= work.line.raw.format.pixels) {
    return;
  }
  float* reflectance = spectra + threadIdx.y * work.fit.bands;
  for (int band = threadIdx.x; band < work.fit.bands; band += kWarp) {
    reflectance[band] = pixel.reflectance(work.line, work.camera_bands[band]);
  }
  const auto fit = skin::fit_pixel<float>(work.fit, work.model_as<Model>(), work.weights,
                                          WarpSpectrum{reflectance});
  if (threadIdx.x == 0) {
    store_fit(fit, work.result, pixel);
  }
}

// The other kernels have a thread for each pixel, and a row of blocks for each band or window, so
// that a block's threads share each coefficient.

__device__ Pixel own_pixel() {
  return {static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x)};
}

template <class Model>
__global__ void __launch_bounds__(kSampleThreads)
    dermal_absorption(const __grid_constant__ LineWork work) {
  if (const Pixel pixel = own_pixel(); pixel.index < work.line.raw.format.pixels) {
    const auto values = skin::load_values<Model::kCount>(work.result, pixel);
    if (store_dermal_absorption(work, work.model_as<Model>(), values, blockIdx.y, pixel)) {
      atomicOr(&work.result.flags()[pixel.index], skin::kDermalBandsMissing);
    }
  }
}

__global__ void __launch_bounds__(kSampleThreads)
    fitted_spectrum(const __grid_constant__ LineWork work) {
  if (const Pixel pixel = own_pixel(); pixel.index < work.line.raw.format.pixels) {
    store_fitted_spectrum(work, skin::load_values<skin::kMaxParameters>(work.result, pixel),
                          blockIdx.y, pixel);
  }
}

__global__ void __launch_bounds__(kWarp) unmix(const __grid_constant__ LineWork work) {
  if (const Pixel pixel = own_pixel(); pixel.index < work.line.raw.format.pixels) {
    store_unmixed(work, blockIdx.y, pixel);
  }
}

__global__ void __launch_bounds__(kWarp) indices(const __grid_constant__ LineWork work) {
  if (const Pixel pixel = own_pixel(); pixel.index < work.line.raw.format.pixels) {
    store_indices(work, pixel);
  }
}

constexpr std::size_t spectra_bytes(int bands) {
  return sizeof(float) * kFitPixelsPerBlock * bands;
}

constexpr unsigned blocks_for(int items, int per_block) {
  return (items + per_block - 1) / per_block;
}

void load(void (*kernel)(LineWork), std::size_t shared_bytes = 0) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
        "loading kernels");
}

}  // namespace

void load_line_kernels() {
  LineWork::for_each_model([]<class Model>(std::type_identity<Model>) {
    load(fit_skin<Model>, spectra_bytes(skin::kMaxBands));
    load(dermal_absorption<Model>);
  });
  for (const auto kernel : {fitted_spectrum, unmix, indices}) {
    load(kernel);
  }
}

void launch_kernel(Timeline& timeline, Step step, const LineWork& work) {
  const int pixels = work.line.raw.format.pixels;
  const auto by_pixel = [&](void (*kernel)(LineWork), int threads, int rows) {
    timeline.launch(step, kernel,
                    {.blocks = dim3(blocks_for(pixels, threads), rows), .threads = threads}, work);
  };
  if (step == Step::kFitSkin) {
    work.visit_model([&]<class Model>(std::type_identity<Model>) {
      timeline.launch(step, fit_skin<Model>,
                      {.blocks = blocks_for(pixels, kFitPixelsPerBlock),
                       .threads = dim3(kWarp, kFitPixelsPerBlock),
                       .shared_bytes = spectra_bytes(work.fit.bands)},
                      work);
    });
  } else if (step == Step::kDermalAbsorption) {
    work.visit_model([&]<class Model>(std::type_identity<Model>) {
      by_pixel(dermal_absorption<Model>, kSampleThreads, work.model.shape.bands);
    });
  } else if (step == Step::kFittedSpectrum) {
    by_pixel(fitted_spectrum, kSampleThreads, work.model.shape.bands);
  } else if (step == Step::kUnmix) {
    by_pixel(unmix, kWarp, work.unmixing.window_count);
  } else if (step == Step::kIndices) {
    by_pixel(indices, kWarp, 1);
  }
}

std::vector<float> interleave(const std::vector<float>& polynomials) {
  using Interleaved = skin::TransportSolver<kWarp>;
  constexpr int kNumbers = skin::polynomial::kNumbers;
  const int bands = static_cast<int>(polynomials.size() / kNumbers);
  std::vector<float> result(Interleaved::position(blocks_for(bands, kWarp) * kWarp, 0));
  for (int band = 0; band < bands; ++band) {
    for (int number = 0; number < kNumbers; ++number) {
      result[Interleaved::position(band, number)] =
          polynomials[skin::TransportSolver<1>::position(band, number)];
    }
  }
  return result;
}

}  // namespace unscatter::gpu
