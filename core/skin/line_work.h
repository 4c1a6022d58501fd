// What each kernel does to a pixel, between a line and its results.
//
// `Pixels` is the engine's handle on one pixel, or on a register of them:
//
//   Real                      the number type
//   reflectance(line, band)   reads a CalibratedLine
//   load(row), store(x, row)  read and write a row of a FitResult
//
// A function that takes a Team also takes `memory`: LineWork::memory_words Reals that the team
// shares, aligned as a TeamVector.
#pragma once

#include "core/device/timing.h"
#include "core/imaging/calibration.h"
#include "core/skin/derived/indices.h"
#include "core/skin/derived/unmixing.h"
#include "core/skin/fit/report.h"

namespace unscatter::skin {

/// The most bands in a line: a pixel's spectrum must fit in a GPU's shared memory.
inline constexpr int kMaxBands = 4096;

/// No model's resolution asks for more samples between 380 and 1000 nm.
inline constexpr int kMaxSharedSamples = 160;

/// Views of a LinePlan's tables, wherever the engine keeps them, and of one line. `Group` is
/// TransportSolver's.
template <int Group>
struct LineWork {
  using Sizes = PixelFit<float, Alone, Group>;
  static constexpr int kMostMemoryWords =
      Sizes::memory_for(kMaxUnknowns, (kMaxFitted + 1) * kMaxSharedSamples, kMaxBands);

  FitView<Group> fit;
  ForwardModel<Group> beyond_window;
  ForwardModel<Group> band_centres;
  int bands;  ///< The plan's.
  const int* camera_bands;
  std::array<std::int16_t, kMaxQuantities> places;  ///< Among the result's parameters, or -1.
  UnmixTables unmixing;
  IndexTables indices;
  CalibratedLine line;
  const float* removed_variance;  ///< A FilteredLine's. Null if `line` is not filtered.
  FitResult result;

  [[nodiscard]] int memory_words(Step step) const {
    if (step == Step::kUnmix) {
      return kUnmixVectors * static_cast<int>(sizeof(TeamVector<float>) / sizeof(float));
    }
    return Sizes::memory_for(fit.settings.unknowns(), fit.settings.shared_samples,
                             step == Step::kFitSkin ? fit.bands() : kMaxSharedSamples);
  }
};

/// A pixel's numbers once it has been fitted. They are NaN if that failed.
template <int Group, class Pixels>
struct FittedValues {
  const LineWork<Group>* work;
  Pixels pixels;

  UNSCATTER_INLINE typename Pixels::Real operator()(Quantity quantity) const {
    const int place = work->places[index_of(quantity)];
    return place < 0 ? typename Pixels::Real(work->fit.settings.values[index_of(quantity)])
                     : pixels.load(work->result.value(place));
  }
};

template <int Group, class Pixels, class Team, class Real = typename Pixels::Real>
UNSCATTER_INLINE void store_fit(const LineWork<Group>& work, Pixels pixels, Team team,
                                TeamVector<Real>* memory) {
  const PixelFit<Real, Team, Group> fit(team, work.fit, memory);
  share_out(team, work.fit.bands(), [&](int band) {
    fit.spectrum()[band] = pixels.reflectance(work.line, work.camera_bands[band]);
  });
  const Real removed =
      work.removed_variance != nullptr ? pixels.load(work.removed_variance) : Real(0);
  report(team, work.fit, fit, fit.solve(removed), removed, work.result, pixels);
}

template <int Group, class Pixels, class Team, class Real = typename Pixels::Real>
UNSCATTER_INLINE void store_fitted_spectrum(const LineWork<Group>& work, Pixels pixels, Team team,
                                            TeamVector<Real>* memory) {
  const PixelFit<Real, Team, Group> fit(team, work.fit, memory);
  const FittedValues<Group, Pixels> value{&work, pixels};
  share_out(team, kMaxQuantities,
            [&](int i) { fit.values()[i] = value(static_cast<Quantity>(i)); });
  const Mask<Real> fitted = is_finite(value(Quantity::kMelanin));
  UNSCATTER_ROLLED
  for (int first = 0; first < work.bands;) {
    const ForwardModel<Group>& model =
        first == 0 ? work.fit.models[FitView<Group>::kWindow] : work.beyond_window;
    predict_spectrum(team, model, work.fit.settings.columns, fit.values(), fit.prediction_memory(),
                     [&](int band, Real reflectance) {
                       pixels.store(select(fitted, reflectance, Real(kNaN)),
                                    work.result.fitted_spectrum(work.camera_bands[first + band]));
                     });
    first += model.bands;
  }
}

/// The dermal absorption, in 1/cm, at which the fitted epidermis and scattering give one band's
/// measured reflectance. It is taken as level across the band. Returns the lanes that have none.
template <int Group, class Pixels, class Real = typename Pixels::Real>
UNSCATTER_INLINE Mask<Real> store_dermal_absorption(const LineWork<Group>& work, int band,
                                                    Pixels pixels) {
  const FittedValues<Group, Pixels> value{&work, pixels};
  const Tissue<Real, FittedValues<Group, Pixels>> tissue(work.band_centres.tissue, band, value);
  const int camera_band = work.camera_bands[band];
  const Real own = (pixels.reflectance(work.line, camera_band) - value(Quantity::kOffset)) /
                   value(Quantity::kGain);
  const Real root = work.band_centres.solver.dermis_for(
      band, tissue.similarity(), select(is_finite(value(Quantity::kMelanin)), own, Real(kNaN)));
  const Real absorption = absorption_of(root, tissue.layers().dermis_reduced_scattering);
  pixels.store(select(is_finite(absorption), absorption, Real(kNaN)),
               work.result.dermal_absorption(camera_band));
  return !is_finite(absorption);
}

template <int Group, class Pixels, class Team, class Real = typename Pixels::Real>
UNSCATTER_INLINE void store_unmixed(const LineWork<Group>& work, int window, Pixels pixels,
                                    Team team, TeamVector<Real>* memory) {
  const auto sample = [&](const UnmixBand& band) {
    const Tissue<Real, FittedValues<Group, Pixels>> tissue(work.band_centres.tissue, band.band,
                                                           {&work, pixels});
    return UnmixSample<Real>{
        .absorption = pixels.load(work.result.dermal_absorption(work.camera_bands[band.band])),
        .haemoglobins = tissue.packed_haemoglobins()};
  };
  unmix(team, work.unmixing.windows[window], work.unmixing.bands, memory, sample,
        [&](int row, Real amount) { pixels.store(amount, work.result.unmixed(row)); });
}

template <int Group, class Pixels, class Team, class Real = typename Pixels::Real>
UNSCATTER_INLINE void store_indices(const LineWork<Group>& work, Pixels pixels, Team team) {
  const auto found = indices_of<Real>(team, work.indices, work.bands, [&](int band) {
    return pixels.reflectance(work.line, work.camera_bands[band]);
  });
  UNSCATTER_UNROLL
  for (int i = 0; i < kIndices; ++i) {
    if (team.rank() == 0) {
      pixels.store(found[i], work.result.index(i));
    }
  }
}

}  // namespace unscatter::skin
