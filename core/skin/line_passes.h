// What each kernel does to a pixel, between a line and its results.
#pragma once

#include "core/device/pass.h"
#include "core/imaging/calibration.h"
#include "core/skin/derived/indices.h"
#include "core/skin/derived/unmixing.h"
#include "core/skin/derived/water.h"
#include "core/skin/fit/report.h"

namespace unscatter::skin {

/// The most bands in a line: a pixel's spectrum must fit in a GPU's shared memory.
inline constexpr int kMaxBands = 4096;

/// No model's resolution asks for more samples between 380 and 1000 nm.
inline constexpr int kMaxSharedSamples = 160;

static_assert(PixelFit<float, Alone>::memory_for(kMaxUnknowns, (kMaxFitted + 1) * kMaxSharedSamples,
                                                 kMaxBands) <= LanePass::kMostMemoryWords);

/// Views of a LinePlan's tables, wherever the device keeps them, and of one line.
struct LineWork {
  FitView fit;
  ForwardModel beyond_window;
  ForwardModel band_centres;
  int bands;  ///< The plan's.
  const int* camera_bands;
  std::array<std::int16_t, kMaxQuantities> places;  ///< Among the result's parameters, or -1.
  UnmixTables unmixing;
  IndexTables indices;
  WaterTables water;
  CalibratedLine line;
  const float* removed_variance;  ///< A FilteredLine's. Null if `line` is not filtered.
  FitResult result;

  /// What a PixelFit needs to hold a spectrum of so many values.
  [[nodiscard]] int memory_words(int values) const {
    return PixelFit<float, Alone>::memory_for(fit.settings.unknowns(), fit.settings.shared_samples,
                                              values);
  }

  /// In one of the plan's bands.
  template <class Pixels>
  [[nodiscard]] UNSCATTER_INLINE auto reflectance(Pixels pixels, int band) const {
    const int camera_band = camera_bands[band];
    return pixels.gather([&](int pixel) { return line(pixel, camera_band); });
  }
};

/// A pixel's numbers once it has been fitted. They are NaN if that failed.
template <class Pixels>
struct FittedValues {
  const LineWork* work;
  Pixels pixels;

  UNSCATTER_INLINE typename Pixels::Real operator()(Quantity quantity) const {
    const int place = work->places[index_of(quantity)];
    return place < 0 ? typename Pixels::Real(work->fit.settings.values[index_of(quantity)])
                     : pixels.load(work->result.value(place));
  }
};

struct FitSkin : LanePass {
  static constexpr const char* kName = "fit_skin";
  static constexpr int kTeam = kWarp;

  LineWork work;

  template <class Pixels, class Real = typename Pixels::Real>
  UNSCATTER_INLINE void operator()(Pixels pixels) const {
    const PixelFit<Real, decltype(pixels.team)> fit(pixels.team, work.fit, pixels.memory());
    share_out(pixels.team, work.fit.bands(),
              [&](int band) { fit.spectrum()[band] = work.reflectance(pixels, band); });
    const Real removed =
        work.removed_variance != nullptr ? pixels.load(work.removed_variance) : Real(0);
    report(pixels.team, work.fit, fit, fit.solve(removed), removed, work.result, pixels);
  }
};

/// The dermal absorption, in 1/cm, at which the fitted epidermis and scattering give a band's
/// measured reflectance. It is taken as level across the band. A row is one of the plan's bands.
struct FindDermalAbsorption : LanePass {
  static constexpr const char* kName = "dermal_absorption";

  LineWork work;

  template <class Pixels, class Real = typename Pixels::Real>
  UNSCATTER_INLINE void operator()(Pixels pixels) const {
    const int band = pixels.row;
    const FittedValues<Pixels> value{&work, pixels};
    const Tissue<Real, FittedValues<Pixels>> tissue(work.band_centres.tissue, band, value);
    const Real own =
        (work.reflectance(pixels, band) - value(Quantity::kOffset)) / value(Quantity::kGain);
    const Real root = work.band_centres.solver.dermis_for(
        band, tissue.similarity(), select(is_finite(value(Quantity::kMelanin)), own, Real(kNaN)));
    const Real absorption = absorption_of(root, tissue.layers().dermis_reduced_scattering);
    pixels.store(select(is_finite(absorption), absorption, Real(kNaN)),
                 work.result.dermal_absorption(work.camera_bands[band]));
    pixels.set_bits(!is_finite(absorption), kDermalBandsMissing, work.result.flags());
  }
};

struct PredictSpectrum : LanePass {
  static constexpr const char* kName = "fitted_spectrum";
  static constexpr int kTeam = kWarp;

  LineWork work;

  template <class Pixels, class Real = typename Pixels::Real>
  UNSCATTER_INLINE void operator()(Pixels pixels) const {
    const PixelFit<Real, decltype(pixels.team)> fit(pixels.team, work.fit, pixels.memory());
    const FittedValues<Pixels> value{&work, pixels};
    share_out(pixels.team, kMaxQuantities,
              [&](int i) { fit.values()[i] = value(static_cast<Quantity>(i)); });
    const Mask<Real> fitted = is_finite(value(Quantity::kMelanin));
    UNSCATTER_ROLLED
    for (int first = 0; first < work.bands;) {
      const ForwardModel& model =
          first == 0 ? work.fit.models[FitView::kWindow] : work.beyond_window;
      predict_spectrum(pixels.team, model, work.fit.settings.columns, fit.values(),
                       fit.prediction_memory(), [&](int band, Real reflectance) {
                         pixels.store(select(fitted, reflectance, Real(kNaN)),
                                      work.result.fitted_spectrum(work.camera_bands[first + band]));
                       });
      first += model.bands;
    }
  }
};

/// A row is one of the windows.
struct Unmix : LanePass {
  static constexpr const char* kName = "unmix";
  static constexpr int kTeam = kWarp;
  static constexpr int kMemoryWords = kUnmixVectors * sizeof(TeamVector<float>) / sizeof(float);

  LineWork work;

  template <class Pixels, class Real = typename Pixels::Real>
  UNSCATTER_INLINE void operator()(Pixels pixels) const {
    const auto sample = [&](const UnmixBand& band) {
      const Tissue<Real, FittedValues<Pixels>> tissue(work.band_centres.tissue, band.band,
                                                      {&work, pixels});
      return UnmixSample<Real>{
          .absorption = pixels.load(work.result.dermal_absorption(work.camera_bands[band.band])),
          .haemoglobins = tissue.packed_haemoglobins()};
    };
    unmix(pixels.team, work.unmixing.windows[pixels.row], work.unmixing.bands, pixels.memory(),
          sample, [&](int row, Real amount) { pixels.store(amount, work.result.unmixed(row)); });
  }
};

struct FindIndices : LanePass {
  static constexpr const char* kName = "indices";
  static constexpr int kTeam = kWarp;

  LineWork work;

  template <class Pixels, class Real = typename Pixels::Real>
  UNSCATTER_INLINE void operator()(Pixels pixels) const {
    const auto found = indices_of<Real>(pixels.team, work.indices, work.bands,
                                        [&](int band) { return work.reflectance(pixels, band); });
    UNSCATTER_UNROLL
    for (int i = 0; i < kIndices; ++i) {
      if (pixels.team.rank() == 0) {
        pixels.store(found[i], work.result.index(i));
      }
    }
  }
};

struct FitWater : LanePass {
  static constexpr const char* kName = "fit_water";
  static constexpr int kTeam = kWarp;
  static constexpr int kMemoryWords = (sizeof(TeamVector<float>) / sizeof(float)) + kMaxQuantities;

  LineWork work;

  template <class Pixels, class Real = typename Pixels::Real>
  UNSCATTER_INLINE void operator()(Pixels pixels) const {
    TeamVector<Real>& measured = *pixels.memory();
    auto* const skin = reinterpret_cast<Real*>(&measured + 1);
    const FittedValues<Pixels> value{&work, pixels};
    share_out(pixels.team, kMaxQuantities,
              [&](int i) { skin[i] = value(static_cast<Quantity>(i)); });
    for_each_element(pixels.team, work.water.model.bands, [&](int row) {
      const BandRun run = work.water.runs[row];
      Real sum(0);
      Real count(0);
      for (int i = run.first; i < run.first + run.count; ++i) {
        const int band = work.water.camera_bands[i];
        const Real each = pixels.gather([&](int pixel) { return work.line(pixel, band); });
        sum = sum + select(is_finite(each), each, Real(0));
        count = count + indicator<Real>(is_finite(each));
      }
      measured[row] = sum / count;
    });
    constexpr int kScattering = index_of(Quantity::kReducedScattering);
    const auto maps = fit_water(pixels.team, work.water.model, skin, measured,
                                pixels.load(work.result.sd(kScattering)) / skin[kScattering]);
    UNSCATTER_UNROLL
    for (int i = 0; i < static_cast<int>(maps.size()); ++i) {
      if (pixels.team.rank() == 0) {
        pixels.store(maps[i], work.result.row(work.result.layout().first_water() + i));
      }
    }
  }
};

using Passes =
    PassList<FitSkin, FindDermalAbsorption, PredictSpectrum, Unmix, FindIndices, FitWater>;

}  // namespace unscatter::skin
