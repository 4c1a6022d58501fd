#pragma once

#include <optional>
#include <vector>

#include "core/line.h"
#include "core/skin/fit.h"
#include "core/skin/forward.h"

namespace unscatter::skin {

/// The most bands in a line: the spectra of a thread block must fit in its shared memory.
inline constexpr int kMaxBands = 4096;

/// What a stream asks for, not yet checked.
struct LineSettings {
  int pixels = 0;
  std::vector<double> wavelengths_nm;  ///< In any order.
  SampleType type = SampleType::kFloat32;
  Layout layout = Layout::kBil;
  /// Counts from here up are saturated. By default an integer type's largest value.
  std::optional<float> saturation_level;
  std::vector<int> bad_bands;  ///< Bands never to use, counted from 0.
  Solver solver = Solver::kTransport;
  ModelSettings model;
  bool dermal_absorption = false;
};

/// All that an engine needs to invert one camera's lines.
///
/// The plan has its own order of bands, which `forward` and `weights` follow: the coarse bands, the
/// rest of the window, and then the other modelled bands if dermal absorption is wanted.
struct LinePlan {
  LineFormat format;
  float saturation_level;
  bool dermal_absorption;
  Model model;
  std::vector<int> camera_bands;   ///< The camera's number of each of the plan's bands.
  std::vector<int> ignored_bands;  ///< The camera's bad bands, and those outside the model.
  ForwardModel forward;
  std::vector<float> weights;  ///< For the bands in the window.
  FitSettings fit;
};

/// Throws InvalidInput.
LinePlan plan_lines(const LineSettings& settings, TransportTableCache& tables);

}  // namespace unscatter::skin
