#pragma once

#include <optional>
#include <vector>

#include "core/imaging/line.h"
#include "core/skin/fit/fit.h"
#include "core/skin/fit/forward.h"
#include "core/skin/derived/indices.h"
#include "core/skin/line_result.h"
#include "core/imaging/noise_filter.h"
#include "core/skin/fit/recognition.h"
#include "core/skin/derived/unmixing.h"
#include "core/timing.h"

namespace unscatter::skin {

/// The most bands in a line: the spectra of a thread block must fit in its shared memory.
inline constexpr int kMaxBands = 4096;

/// What is wanted besides the parameters, their standard deviations, the residual and the flags.
struct LineOutputs {
  bool dermal_absorption = false;
  bool fitted_spectrum = false;
  bool curvature = false;
  bool indices = false;
  bool not_skin = false;  ///< The flag, where the model is of skin.
  std::optional<UnmixSettings> unmixing;
};

/// What a stream asks for, not yet checked.
struct LineSettings {
  int pixels = 0;
  std::vector<double> wavelengths_nm;  ///< In any order.
  std::vector<double> fwhm_nm;         ///< None, one for all bands, or one for each.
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

/// All that an engine needs to invert one camera's lines.
///
/// The plan has its own order of bands, which `forward` and `weights` follow: the coarse bands, the
/// rest of the window, and then the other modelled bands if any output needs them.
struct LinePlan {
  LineFormat format;
  float saturation_level;
  std::vector<Step> kernels;  ///< In the order to run them.
  ResultLayout layout;
  Model model;
  std::vector<int> camera_bands;   ///< The camera's number of each of the plan's bands.
  std::vector<int> ignored_bands;  ///< The camera's bad bands, and those outside the model.
  ForwardModel forward;
  std::vector<float> weights;          ///< For the bands in the window.
  std::vector<Neighbours> neighbours;  ///< Likewise.
  FitSettings fit;
  SkinTest skin_test;
  std::vector<FilterBand> filter_bands;  ///< None unless the noise filter runs before the kernels.
  UnmixPlan unmixing;
  IndexPlan indices;
};

/// The names of the unmixed amounts and then of the indices, whose rows follow one another.
std::vector<std::string> derived_names(const LinePlan& plan);

/// Throws InvalidInput. Without `tables`, the plan only serves to check the settings.
LinePlan plan_lines(const LineSettings& settings, const TableSource& tables);

}  // namespace unscatter::skin
