#include "core/skin/line_plan.h"
#include "gpu/line_kernels.h"
#include "gpu/warp.cuh"

namespace unscatter::gpu {
namespace {

/// Few, so that a line's blocks spread evenly over the multiprocessors, and so that the spectra of
/// kMaxBands fit in the shared memory of every supported card.
constexpr int kFitPixelsPerBlock = 4;
constexpr int kDermalThreads = 128;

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
template <class Solver>
__global__ void __launch_bounds__(kWarp* kFitPixelsPerBlock, 3)
    fit_skin(const __grid_constant__ LineWork<Solver> work) {
  extern __shared__ float spectra[];
  const int pixel = blockIdx.x * kFitPixelsPerBlock + threadIdx.y;
  if (pixel >= work.line.raw.format.pixels) {
    return;
  }
  float* reflectance = spectra + threadIdx.y * work.fit.bands;
  for (int band = threadIdx.x; band < work.fit.bands; band += kWarp) {
    reflectance[band] = work.line(pixel, work.camera_bands[band]);
  }

  const auto fit = skin::fit_pixel<float>(work.fit, work.model, WarpSpectrum{reflectance});

  if (threadIdx.x == 0) {
#pragma unroll
    for (int i = 0; i < skin::kParameters; ++i) {
      work.result.value(i)[pixel] = fit.value[i];
      work.result.sd(i)[pixel] = fit.sd[i];
    }
    work.result.residual_rms()[pixel] = fit.residual_rms;
    work.result.flags()[pixel] = static_cast<std::uint32_t>(fit.flags);
  }
}

/// A thread for each sample. A block keeps to one band, so its threads share each coefficient.
template <class Solver>
__global__ void __launch_bounds__(kDermalThreads)
    dermal_absorption(const __grid_constant__ LineWork<Solver> work) {
  const int pixel = blockIdx.x * kDermalThreads + threadIdx.x;
  if (pixel >= work.line.raw.format.pixels) {
    return;
  }
  const int band = blockIdx.y;
  const int camera_band = work.camera_bands[band];
  const float absorption = skin::dermal_absorption(work.model, band, work.result.skin(pixel),
                                                   work.line(pixel, camera_band));
  work.result.dermal_absorption(camera_band)[pixel] = absorption;
  if (!is_finite(absorption)) {
    atomicOr(&work.result.flags()[pixel], skin::kDermalBandsMissing);
  }
}

constexpr std::size_t spectra_bytes(int bands) {
  return sizeof(float) * kFitPixelsPerBlock * bands;
}

constexpr unsigned blocks_for(int items, int per_block) {
  return (items + per_block - 1) / per_block;
}

template <class Solver>
void load() {
  check(cudaFuncSetAttribute(fit_skin<Solver>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             spectra_bytes(skin::kMaxBands)),
        "loading kernels");
  cudaFuncAttributes attributes;
  check(cudaFuncGetAttributes(&attributes, dermal_absorption<Solver>), "loading kernels");
}

}  // namespace

void load_line_kernels() {
  load<TransportSolver>();
  load<skin::DiffusionSolver>();
}

template <class Solver>
void launch_line(Timeline& timeline, const LineWork<Solver>& work, bool with_dermal_absorption) {
  const int pixels = work.line.raw.format.pixels;
  timeline.launch(Step::kFitSkin, fit_skin<Solver>,
                  {.blocks = blocks_for(pixels, kFitPixelsPerBlock),
                   .threads = dim3(kWarp, kFitPixelsPerBlock),
                   .shared_bytes = spectra_bytes(work.fit.bands)},
                  work);
  if (with_dermal_absorption) {
    timeline.launch(
        Step::kDermalAbsorption, dermal_absorption<Solver>,
        {.blocks = dim3(blocks_for(pixels, kDermalThreads), work.bands), .threads = kDermalThreads},
        work);
  }
}

template void launch_line(Timeline&, const LineWork<TransportSolver>&, bool);
template void launch_line(Timeline&, const LineWork<skin::DiffusionSolver>&, bool);

}  // namespace unscatter::gpu
