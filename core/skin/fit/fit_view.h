// All that the fit of a pixel reads: a view of a FitPlan, wherever an engine keeps it.
#pragma once

#include "core/numerics/estimator.h"
#include "core/skin/fit/forward_model.h"
#include "core/skin/fit/observations.h"
#include "core/skin/fit/recognition.h"
#include "core/skin/fit/starts.h"

namespace unscatter::skin {

/// What an Unknown stands for, and how it is reported.
struct FittedParameter {
  int quantity;
  int place;  ///< Among a result's parameters.
  bool logarithmic;
  /// These three are in the unknown's terms.
  float start;
  float allowance;  ///< Added to the standard deviation, in quadrature.
  float vaguest;    ///< With a greater standard deviation, the value is mostly the prior's.
  std::uint32_t flag_at_bound;
};

struct FitSettings {
  Columns columns;
  std::array<float, kMaxQuantities> values;  ///< Of the quantities that are fixed.
  /// Unknowns that follow the parameters: the amounts of smooth errors of the model.
  int smooth_terms;
  int least_bands;  ///< With fewer usable bands, a pixel is not fitted.
  /// The fit ends with least squares on every band. Otherwise it stays on the merged bands, with a
  /// budget for the model's error.
  bool ends_on_every_band;
  bool equal_weights;
  /// How many rows the parameters take from the residual's degrees of freedom.
  float constraints;
  /// The variance of a band of weight 1, or 0 to estimate it from the residual.
  float noise_variance;
  /// The model's error in a merged band of 10 nm: a level part, and a share of the signal.
  float error_floor;
  float error_share;
  float largest_residual;  ///< Beyond it, the model's parameters mean nothing.
  int shared_samples;      ///< The most that any forward model keeps, with all their columns.
  SkinTest skin_test;

  [[nodiscard]] UNSCATTER_INLINE int unknowns() const { return columns.count + smooth_terms; }
};

struct FitView {
  enum Rows : std::uint8_t { kMerged, kWindow };

  FitSettings settings;
  std::array<ForwardModel, 2> models;
  /// Where there are several shelves of starts, the list is repeated with the bounds of each.
  const Unknown* unknowns;
  const FittedParameter* parameters;
  const float* band_weights;
  const MergedBand* merged_bands;
  const float* smooth_shapes;  ///< kTeamWidth for each term: shares of the merged bands' signal.
  StartLibrary starts;

  [[nodiscard]] UNSCATTER_INLINE int bands() const { return models[kWindow].bands; }
};

}  // namespace unscatter::skin
