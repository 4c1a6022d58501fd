#pragma once

#include "core/skin/line_plan.h"

namespace unscatter::skin {

/// A fit of melanin and blood alone, at three wavelengths where the saturation does not matter.
struct IsosbesticFit {
  /// Of its first two values.
  static constexpr std::array kNames = {"isosbestic_melanin_per_cm", "isosbestic_blood_fraction"};

  /// For the spectra of a fit with these settings, whose other numbers it keeps at their starts.
  IsosbesticFit(const LineSettings& whole, std::span<const float> whole_spectra);

  LineSettings settings;
  std::vector<float> spectra;
};

}  // namespace unscatter::skin
