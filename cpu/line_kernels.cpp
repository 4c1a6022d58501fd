// Compiled once for each instruction set. The kernels are flattened: an inline function left out of
// line here could be the copy that the linker keeps for a processor that cannot run it.
#include "cpu/line_kernels.h"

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
    if constexpr (std::is_same_v<Word, float>) {
      if (count == kLanes) {
        return Lanes::load(row + first);
      }
    }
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

using Memory = std::array<TeamVector<Lanes>, 1 + (LineWork::kMostMemoryWords * sizeof(Lanes) /
                                                  sizeof(TeamVector<Lanes>))>;

void store_dermal_absorption(const LineWork& work, Pixels pixels) {
  const Lanes flags = pixels.load(work.result.flags());
  LaneMask missing = flags < 0.0F;
  for (int band = 0; band < work.bands; ++band) {
    missing = skin::store_dermal_absorption(work, band, pixels) || missing;
  }
  pixels.store(flags + indicator<Lanes>(missing) * static_cast<float>(skin::kDermalBandsMissing),
               work.result.flags());
}

[[gnu::flatten]] void run_on_register(Step step, const LineWork& work, Pixels pixels) {
  Memory memory;
  if (step == Step::kFitSkin) {
    store_fit(work, pixels, Alone(), memory.data());
  } else if (step == Step::kDermalAbsorption) {
    store_dermal_absorption(work, pixels);
  } else if (step == Step::kFittedSpectrum) {
    store_fitted_spectrum(work, pixels, Alone(), memory.data());
  } else if (step == Step::kUnmix) {
    for (int window = 0; window < work.unmixing.window_count; ++window) {
      store_unmixed(work, window, pixels, Alone(), memory.data());
    }
  } else if (step == Step::kIndices) {
    store_indices(work, pixels, Alone());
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
