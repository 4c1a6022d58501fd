#pragma once

#include <optional>
#include <vector>

#include "core/imaging/frames/frame.h"
#include "core/imaging/measured_responses.h"
#include "core/imaging/noise_filter.h"
#include "core/skin/fit/fit_plan.h"
#include "core/skin/line_passes.h"

namespace unscatter::skin {

/// What is wanted besides the parameters, their standard deviations, the residual and the flags.
struct LineOutputs {
  bool dermal_absorption = false;
  bool fitted_spectrum = false;
  bool correlations = false;
  bool indices = false;
  SkinMask mask = SkinMask::kNone;
  std::optional<UnmixSettings> unmixing;
  /// Parameters that are fitted only under the default priors, and are wanted as maps; or "all".
  std::vector<std::string> parameters;
};

/// What a stream asks for, not yet checked.
struct LineSettings {
  int pixels = 0;
  std::vector<double> wavelengths_nm;  ///< In any order.
  /// None, one for all bands, or one for each. Under the default priors, none stands for the
  /// bands' spacing.
  std::vector<double> fwhm_nm;
  MeasuredResponses responses;         ///< If it has bands, they stand in place of Gaussians.
  std::optional<FrameSettings> frame;  ///< Then `pixels` are those of one of its rows.
  SampleType type = SampleType::kFloat32;
  Layout layout = Layout::kBil;
  /// Counts from here up are saturated. By default an integer type's largest value.
  std::optional<float> saturation_level;
  std::vector<int> bad_bands;  ///< Bands never to use, counted from 0.
  bool noise_filter = false;
  Solver solver = Solver::kTransport;
  ModelSettings model;
  LineOutputs outputs;
};

/// A result that has one float for each pixel. Its name ends with its unit.
struct Map {
  std::string name;
  int row;  ///< In a FitResult.
};

/// All that an engine needs to invert one camera's lines.
///
/// The plan has its own order of bands: the window's by rising wavelength, and then the other
/// modelled bands if any output needs them.
struct LinePlan {
  /// Of the spectra. A frame is one line of all its pixels, or for a mosaic of all its tiles.
  LineFormat format;
  std::optional<FramePlan> frame;
  float saturation_level;
  ResultLayout layout;
  /// Each parameter that is wanted and then its `_sd`; the residual; unmixed amounts; indices;
  /// and water and lipid.
  std::vector<Map> maps;
  Model model;
  Solver solver;
  std::vector<std::string> notes;  ///< On what was assumed, for the user.
  std::vector<int> camera_bands;   ///< The camera's number of each of the plan's bands.
  std::vector<int> ignored_bands;  ///< The camera's bad bands, and those outside the model.
  FitPlan fit;
  ForwardTables beyond_window;           ///< For the fitted spectrum.
  ForwardTables band_centres;            ///< For the dermal absorption.
  std::vector<FilterBand> filter_bands;  ///< None unless the noise filter runs before the kernels.
  UnmixPlan unmixing;
  IndexPlan indices;
  WaterPlan water;

  /// Of a line or a frame as it arrives.
  [[nodiscard]] LineFormat raw_format() const { return frame ? frame->raw_format() : format; }

  /// The work without a line or a result. `place(vector)` returns where the engine keeps a copy of
  /// its elements.
  template <class Place>
  [[nodiscard]] LineWork work(Place place, int warp_size = 1) const {
    std::array<std::int16_t, kMaxQuantities> places{};
    places.fill(-1);
    for (std::int16_t i = 0; const Quantity quantity : reported_quantities(model)) {
      places[index_of(quantity)] = i++;
    }
    return {.fit = fit.view(place, warp_size),
            .beyond_window = beyond_window.view(place, warp_size),
            .band_centres = band_centres.view(place, warp_size),
            .bands = static_cast<int>(camera_bands.size()),
            .camera_bands = place(camera_bands),
            .places = places,
            .unmixing = {.windows = place(unmixing.windows),
                         .bands = place(unmixing.bands),
                         .window_count = static_cast<int>(unmixing.windows.size())},
            .indices = {.constants = indices.constants, .weights = place(indices.weights)},
            .water = {.model = water.tables.view(place, warp_size),
                      .runs = place(water.runs),
                      .camera_bands = place(water.camera_bands)},
            .result = {nullptr, 0, layout}};
  }
};

/// Throws InvalidInput. Without `tables`, the plan only serves to check the settings.
LinePlan plan_lines(const LineSettings& settings, const TableSource& tables);

}  // namespace unscatter::skin
