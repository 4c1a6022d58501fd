// Compiled once for each instruction set. The kernels are flattened: an inline function left out of
// line here could be the copy that the linker keeps for a processor that cannot run it.
#include "cpu/line_kernels.h"

#include "core/numerics/team.h"
#include "core/skin/line_plan.h"
#include "cpu/kernels.h"
#include "cpu/lanes.h"

namespace unscatter::cpu::UNSCATTER_SIMD {
namespace {

static_assert(kTaskPixels % kLanes == 0);

/// The pixels that share a register. Lanes past the line's end repeat its last pixel.
struct Pixels {
  using Real = Lanes;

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

  [[nodiscard]] Lanes reflectance(const CalibratedLine& line, int band) const {
    return gather([&](int pixel) { return line(pixel, band); });
  }

  template <class Word>
  [[nodiscard]] Lanes load(const Word* row) const {
    return gather([&](int pixel) { return static_cast<float>(row[pixel]); });
  }

  template <class Word>
  void store(Lanes lanes, Word* row) const {
    const Lanes::Array values = lanes.to_array();
    for (int lane = 0; lane < count; ++lane) {
      row[first + lane] = static_cast<Word>(values[lane]);
    }
  }
};

/// The spectra of a register of pixels, summed band after band.
struct Spectra {
  std::array<Lanes, skin::kMaxBands> bands;

  Lanes operator[](int band) const { return bands[band]; }

  template <class Sums, class Add>
  [[nodiscard]] Sums sum(int count, Add add) const {
    Sums sums{};
    for (int band = 0; band < count; ++band) {
      add(sums, band, bands[band]);
    }
    return sums;
  }
};

template <class Model>
[[gnu::flatten, gnu::noinline]] void fit_skin(const LineWork& work, Pixels pixels) {
  Spectra spectra;
  for (int band = 0; band < work.fit.bands; ++band) {
    spectra.bands[band] = pixels.reflectance(work.line, work.camera_bands[band]);
  }
  store_fit(skin::fit_and_judge<Model>(work, spectra, pixels), work.result, pixels);
}

template <class Model>
[[gnu::flatten, gnu::noinline]] void dermal_absorption(const LineWork& work, Pixels pixels) {
  const auto model = work.model_as<Model>();
  const auto values = skin::load_values<Model::kCount>(work.result, pixels);
  const Lanes flags = pixels.load(work.result.flags());
  LaneMask missing = flags < 0.0F;
  for (int band = 0; band < work.model.shape.bands; ++band) {
    missing = store_dermal_absorption(work, model, values, band, pixels) || missing;
  }
  pixels.store(flags + indicator<Lanes>(missing) * static_cast<float>(skin::kDermalBandsMissing),
               work.result.flags());
}

[[gnu::flatten]] void run_on_register(Step step, const LineWork& work, Pixels pixels) {
  if (step == Step::kFitSkin) {
    work.visit_model(
        [&]<class Model>(std::type_identity<Model>) { fit_skin<Model>(work, pixels); });
  } else if (step == Step::kDermalAbsorption) {
    work.visit_model(
        [&]<class Model>(std::type_identity<Model>) { dermal_absorption<Model>(work, pixels); });
  } else if (step == Step::kFittedSpectrum) {
    const auto values = skin::load_values<skin::kMaxParameters>(work.result, pixels);
    for (int band = 0; band < work.model.shape.bands; ++band) {
      store_fitted_spectrum(work, values, band, pixels);
    }
  } else if (step == Step::kUnmix) {
    for (int window = 0; window < work.unmixing.window_count; ++window) {
      store_unmixed(work, window, pixels);
    }
  } else if (step == Step::kIndices) {
    store_indices(work, pixels, Alone{});
  }
}

void run_kernel(Step step, const LineWork& work, int first, int end) {
  for (; first < end; first += kLanes) {
    run_on_register(step, work,
                    {.first = first, .count = end - first < kLanes ? end - first : kLanes});
  }
}

}  // namespace

LineKernel line_kernel() {
  return run_kernel;
}

}  // namespace unscatter::cpu::UNSCATTER_SIMD
