// What each kernel does to a pixel, between a line and its results.
//
// `Pixels` is the engine's handle on one pixel, or on a register of them:
//
//   Real                      the number type
//   reflectance(line, band)   reads a CalibratedLine
//   load(row), store(x, row)  read and write a row of a LineResult
#pragma once

#include "core/imaging/calibration.h"
#include "core/skin/derived/indices.h"
#include "core/skin/line_result.h"
#include "core/skin/fit/recognition.h"
#include "core/skin/derived/unmixing.h"

namespace unscatter::skin {

/// Views of a LinePlan's tables, wherever the engine keeps them, and of one line. `Group` is
/// TransportSolver's.
template <int Group>
struct LineWork {
  FitSettings fit;
  SkinTest skin_test;
  GeneralModel<kMaxParameters, Group> model;
  const float* weights;
  const Neighbours* neighbours;
  const int* camera_bands;
  UnmixTables unmixing;
  IndexTables indices;
  CalibratedLine line;
  const float* removed_variance;  ///< A FilteredLine's. Null if `line` is not filtered.
  LineResult result;

  static constexpr int kFew = 6;

  /// The model as any of the types that `visit_model` names.
  template <class Model>
  [[nodiscard]] UNSCATTER_INLINE Model model_as() const {
    if constexpr (std::is_same_v<Model, PlainModel<DiffusionSolver>>) {
      return {.solver = model.shape.diffusion, .optics = model.optics};
    } else if constexpr (std::is_same_v<Model, PlainModel<TransportSolver<Group>>>) {
      return {.solver = model.table, .optics = model.optics};
    } else if constexpr (std::is_same_v<Model, CameraModel<Group>>) {
      return {.shape = model.shape, .table = model.table, .optics = model.optics};
    } else {
      return {.shape = model.shape,
              .table = model.table,
              .optics = model.optics,
              .spectra = model.spectra};
    }
  }

  template <class Visit>
  static void for_each_model(Visit visit) {
    visit(std::type_identity<PlainModel<TransportSolver<Group>>>());
    visit(std::type_identity<PlainModel<DiffusionSolver>>());
    visit(std::type_identity<CameraModel<Group>>());
    visit(std::type_identity<GeneralModel<kFew, Group>>());
    visit(std::type_identity<GeneralModel<kMaxParameters, Group>>());
  }

  /// Calls `visit(std::type_identity<Model>)` with the cheapest type of model that serves.
  template <class Visit>
  void visit_model(Visit visit) const {
    const ModelShape& shape = model.shape;
    const int parameters = result.layout().parameters;
    const bool plain =
        parameters == kParameters && shape.samples == 1 && shape.gain == 1 && shape.offset == 0;
    if (plain && shape.solver == SolverKind::kTable) {
      visit(std::type_identity<PlainModel<TransportSolver<Group>>>());
    } else if (plain && shape.solver == SolverKind::kDiffusion) {
      visit(std::type_identity<PlainModel<DiffusionSolver>>());
    } else if (shape.solver == SolverKind::kTable && shape.offset == 0 &&
               parameters == kParameters + (shape.fits_gain_first() ? 1 : 0)) {
      visit(std::type_identity<CameraModel<Group>>());
    } else if (parameters <= kFew) {
      visit(std::type_identity<GeneralModel<kFew, Group>>());
    } else {
      visit(std::type_identity<GeneralModel<kMaxParameters, Group>>());
    }
  }
};

/// Fits a spectrum of `work.line`, and says whether it is skin's.
template <class Model, int Group, class Spectrum, class Pixels, class Real = typename Pixels::Real>
UNSCATTER_INLINE PixelFit<Real, Model::kCount> fit_and_judge(const LineWork<Group>& work,
                                                             const Spectrum& spectrum,
                                                             Pixels pixels) {
  auto fit = fit_pixel<Real>(work.fit, work.template model_as<Model>(), work.weights, spectrum);
  const bool filtered = work.removed_variance != nullptr;
  const Real removed = filtered ? pixels.load(work.removed_variance) : Real(0);
  if (filtered && work.fit.noise_variance == 0) {
    // The filter takes noise out of the residual, but hardly out of the parameters.
    const Real factor =
        sqrt(1.0F + removed / max(fit.residual_rms * fit.residual_rms, Real(1e-20F)));
    UNSCATTER_UNROLL
    for (Real& sd : fit.sd) {
      sd = factor * sd;
    }
  }
  if (work.skin_test.wanted) {
    const Texture<Real> texture = texture_of<Real>(spectrum, work.fit.bands, work.neighbours);
    fit.flags = fit.flags +
                detail::flag_if<Real>(is_not_skin(work.skin_test, fit, texture, removed), kNotSkin);
  }
  return fit;
}

template <class Pixels, int N>
UNSCATTER_INLINE void store_fit(const PixelFit<typename Pixels::Real, N>& fit,
                                const LineResult& result, Pixels pixels) {
  UNSCATTER_UNROLL
  for (int i = 0; i < N; ++i) {
    if (i < result.layout().parameters) {
      pixels.store(fit.value[i], result.value(i));
      pixels.store(fit.sd[i], result.sd(i));
      UNSCATTER_UNROLL
      for (int j = 0; j <= i; ++j) {
        if (result.layout().curvature) {
          pixels.store(fit.curvature(i, j), result.curvature(fit.curvature.index(i, j)));
        }
      }
    }
  }
  pixels.store(fit.residual_rms, result.residual_rms());
  pixels.store(fit.flags, result.flags());
}

template <int N, class Pixels>
UNSCATTER_INLINE std::array<typename Pixels::Real, N> load_values(const LineResult& result,
                                                                  Pixels pixels) {
  std::array<typename Pixels::Real, N> values{};
  UNSCATTER_UNROLL
  for (int i = 0; i < N; ++i) {
    if (i < result.layout().parameters) {
      values[i] = pixels.load(result.value(i));
    }
  }
  return values;
}

/// For one of the plan's bands. Returns the lanes that have none.
template <int Group, class Model, class Pixels, class Real = typename Pixels::Real>
UNSCATTER_INLINE Mask<Real> store_dermal_absorption(const LineWork<Group>& work, const Model& model,
                                                    const std::array<Real, Model::kCount>& values,
                                                    int band, Pixels pixels) {
  const int camera_band = work.camera_bands[band];
  const Real absorption =
      model.dermal_absorption(band, values, pixels.reflectance(work.line, camera_band));
  pixels.store(absorption, work.result.dermal_absorption(camera_band));
  return !is_finite(absorption);
}

template <int Group, class Pixels, class Real = typename Pixels::Real>
UNSCATTER_INLINE void store_fitted_spectrum(const LineWork<Group>& work,
                                            const std::array<Real, kMaxParameters>& values,
                                            int band, Pixels pixels) {
  const Real fitted =
      select(is_finite(values[0]), work.model.reflectance(band, values).value, Real(kNaN));
  pixels.store(fitted, work.result.fitted_spectrum(work.camera_bands[band]));
}

template <int Group, class Pixels, class Real = typename Pixels::Real>
UNSCATTER_INLINE void store_unmixed(const LineWork<Group>& work, int window, Pixels pixels) {
  const auto values = load_values<kMaxParameters>(work.result, pixels);
  const Optics<Real> own = work.model.optics_at(0, values);
  const Real strength = own.oxygenated_blood / max(work.model.optics[0].oxygenated_blood, 1e-30F);
  const UnmixWindow& where = work.unmixing.windows[window];
  const auto amounts = unmix<Real>(where, work.unmixing.bands, [&](int band) {
    const Real blood = strength * blood_absorption(work.model.optics[band], values[2]);
    return UnmixSample<Real>{
        .absorption = pixels.load(work.result.dermal_absorption(work.camera_bands[band])),
        .packing = mean_decay(own.vessel_diameter_cm * blood)};
  });
  UNSCATTER_UNROLL
  for (int i = 0; i < kMaxComponents; ++i) {
    if (where.rows[i] >= 0) {
      pixels.store(amounts[i], work.result.unmixed(where.rows[i]));
    }
  }
}

template <int Group, class Pixels, class Team, class Real = typename Pixels::Real>
UNSCATTER_INLINE void store_indices(const LineWork<Group>& work, Pixels pixels, Team team) {
  const auto found = indices_of<Real>(team, work.indices, work.model.shape.bands, [&](int band) {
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
