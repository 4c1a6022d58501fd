// Compiled once for each instruction set. The entry points are flattened: an inline function left
// out of line here could be the copy that the linker keeps for a processor that cannot run it.
#include "cpu/line_kernels.h"

#include <algorithm>

#include "cpu/kernels.h"
#include "cpu/lanes.h"

namespace unscatter::cpu::UNSCATTER_SIMD {
namespace {

static_assert(kTaskPixels % kLanes == 0);

/// The pixels that share a register. Lanes past the line's end repeat its last pixel.
struct Pixels {
  int first;
  int count;

  template <class Read>
  [[nodiscard]] Lanes gather(Read read) const {
    Lanes::Array values;
    for (int lane = 0; lane < kLanes; ++lane) {
      values[lane] = read(first + std::min(lane, count - 1));
    }
    return Lanes::load(values.data());
  }

  template <class Word>
  void scatter(Lanes lanes, Word* row) const {
    const Lanes::Array values = lanes.to_array();
    for (int lane = 0; lane < count; ++lane) {
      row[first + lane] = static_cast<Word>(values[lane]);
    }
  }
};

Lanes reflectance(const LineTask& task, Pixels pixels, int band) {
  const int camera_band = task.plan->camera_bands[band];
  return pixels.gather([&](int pixel) { return task.line(pixel, camera_band); });
}

/// The spectra of a register of pixels, summed band after band.
struct Spectra {
  std::array<Lanes, skin::kMaxBands> bands;

  template <class Sums, class Add>
  [[nodiscard]] Sums sum(int count, Add add) const {
    Sums sums{};
    for (int band = 0; band < count; ++band) {
      add(sums, band, bands[band]);
    }
    return sums;
  }
};

/// Calls `work(model, pixels)` for each register of the task's pixels, with the plan's solver.
template <class Work>
void for_each_register(const LineTask& task, Work work) {
  const skin::ForwardModel& forward = task.plan->forward;
  const auto run = [&]<class Solver>(Solver solver) {
    const skin::FitModel<Solver> model{
        .solver = solver, .optics = forward.optics().data(), .weights = task.plan->weights.data()};
    for (int first = task.first; first < task.end; first += kLanes) {
      work(model, Pixels{.first = first, .count = std::min(kLanes, task.end - first)});
    }
  };
  if (forward.solver() == skin::Solver::kTransport) {
    run(skin::TransportSolver<1>{forward.polynomials().data()});
  } else {
    run(forward.diffusion());
  }
}

[[gnu::flatten]] void fit_skin(const LineTask& task) {
  Spectra spectra;
  for_each_register(task, [&](const auto& model, Pixels pixels) {
    for (int band = 0; band < task.plan->fit.bands; ++band) {
      spectra.bands[band] = reflectance(task, pixels, band);
    }
    const skin::PixelFit<Lanes> fit = skin::fit_pixel<Lanes>(task.plan->fit, model, spectra);
    for (int i = 0; i < skin::kParameters; ++i) {
      pixels.scatter(fit.value[i], task.result.value(i));
      pixels.scatter(fit.sd[i], task.result.sd(i));
    }
    pixels.scatter(fit.residual_rms, task.result.residual_rms());
    pixels.scatter(fit.flags, task.result.flags());
  });
}

[[gnu::flatten]] void dermal_absorption(const LineTask& task) {
  for_each_register(task, [&](const auto& model, Pixels pixels) {
    std::array<Lanes, skin::kParameters> values;
    for (int i = 0; i < skin::kParameters; ++i) {
      values[i] = pixels.gather([&](int pixel) { return task.result.value(i)[pixel]; });
    }
    Lanes flags =
        pixels.gather([&](int pixel) { return static_cast<float>(task.result.flags()[pixel]); });
    LaneMask missing = flags < 0.0F;
    for (int band = 0; band < std::ssize(task.plan->camera_bands); ++band) {
      const Lanes absorption = skin::dermal_absorption(model, band, skin::as_skin(values),
                                                       reflectance(task, pixels, band));
      pixels.scatter(absorption, task.result.dermal_absorption(task.plan->camera_bands[band]));
      missing = missing || !is_finite(absorption);
    }
    flags = flags + indicator<Lanes>(missing) * static_cast<float>(skin::kDermalBandsMissing);
    pixels.scatter(flags, task.result.flags());
  });
}

}  // namespace

LineKernels line_kernels() {
  return {.fit_skin = fit_skin, .dermal_absorption = dermal_absorption};
}

}  // namespace unscatter::cpu::UNSCATTER_SIMD
