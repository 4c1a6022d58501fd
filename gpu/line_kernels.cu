#include "gpu/line_kernels.h"
#include "gpu/team.cuh"

namespace unscatter::gpu {
namespace {

/// Few, so that a line's blocks spread evenly over the multiprocessors, and so that the spectra of
/// kMaxBands fit in the shared memory of every supported card.
constexpr int kFitPixelsPerBlock = 4;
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

/// One pixel's spectrum, with its bands dealt round a warp. Every thread gets the same bits from
/// `sum`, so the warp takes the fit's branches together.
struct WarpSpectrum {
  const float* reflectance;

  __device__ float operator[](int band) const { return reflectance[band]; }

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

__device__ Pixel pixel_of_warp() {
  return {static_cast<int>(blockIdx.x * kFitPixelsPerBlock + threadIdx.y)};
}

/// Calibrates and fits: a warp for each pixel.
template <class Model>
__global__ void __launch_bounds__(kWarp* kFitPixelsPerBlock,
                                  Model::kCount < skin::kMaxParameters ? 3 : 2)
    fit_skin(const __grid_constant__ LineWork work) {
  extern __shared__ float spectra[];
  const Pixel pixel = pixel_of_warp();
  if (pixel.index >= work.line.raw.format.pixels) {
    return;
  }
  float* reflectance = spectra + threadIdx.y * work.fit.bands;
  for (int band = threadIdx.x; band < work.fit.bands; band += kWarp) {
    reflectance[band] = pixel.reflectance(work.line, work.camera_bands[band]);
  }
  __syncwarp();
  const auto fit = skin::fit_and_judge<Model>(work, WarpSpectrum{reflectance}, pixel);
  if (threadIdx.x == 0) {
    store_fit(fit, work.result, pixel);
  }
}

__global__ void __launch_bounds__(kWarp* kFitPixelsPerBlock)
    indices(const __grid_constant__ LineWork work) {
  if (const Pixel pixel = pixel_of_warp(); pixel.index < work.line.raw.format.pixels) {
    store_indices(work, pixel, WarpTeam{});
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

constexpr std::size_t spectra_bytes(int bands) {
  return sizeof(float) * kFitPixelsPerBlock * bands;
}

}  // namespace

void load_line_kernels() {
  LineWork::for_each_model([]<class Model>(std::type_identity<Model>) {
    load_kernel(fit_skin<Model>, spectra_bytes(skin::kMaxBands));
    load_kernel(dermal_absorption<Model>);
  });
  for (const auto kernel : {fitted_spectrum, unmix, indices}) {
    load_kernel(kernel);
  }
}

void launch_kernel(Timeline& timeline, Step step, const LineWork& work) {
  const int pixels = work.line.raw.format.pixels;
  const auto by_pixel = [&](void (*kernel)(LineWork), int threads, int rows) {
    timeline.launch(step, kernel,
                    {.blocks = dim3(blocks_for(pixels, threads), rows), .threads = threads}, work);
  };
  const auto by_warp = [&](void (*kernel)(LineWork), std::size_t shared_bytes) {
    timeline.launch(step, kernel,
                    {.blocks = blocks_for(pixels, kFitPixelsPerBlock),
                     .threads = dim3(kWarp, kFitPixelsPerBlock),
                     .shared_bytes = shared_bytes},
                    work);
  };
  if (step == Step::kFitSkin) {
    work.visit_model([&]<class Model>(std::type_identity<Model>) {
      by_warp(fit_skin<Model>, spectra_bytes(work.fit.bands));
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
    by_warp(indices, 0);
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
