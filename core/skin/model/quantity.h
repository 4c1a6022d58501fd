#pragma once

#include <cstdint>

namespace unscatter::skin {

/// The model's numbers. parameters.cpp has a row for each. A user's own chromophores follow the
/// last.
enum class Quantity : std::uint8_t {
  kMelanin,
  kBloodFraction,
  kOxygenSaturation,
  kReducedScattering,
  kEpidermisThickness,
  kEpidermisBloodFraction,
  kMelaninPower,
  kScatteringPower,
  kVesselRadius,
  kHaemoglobin,
  kWaterFraction,
  kLipidFraction,
  kBilirubin,
  kBackgroundAbsorption,
  kGain,
  kOffset,
  kWavelengthOffset,
  kTissueBilirubin,
  kCarotene,
  kBloodDepthGradient,
  kEpidermisScatteringRatio,
  kScatteringCurvature,
  kBackgroundPower,
  kAnisotropy,
  kAnisotropySlope,
  kRefractiveIndex,
  kDiffusionBoundary,
  kUpperDermisThickness,
  kLowerBloodFraction,
  kLowerOxygenSaturation,
};

constexpr int index_of(Quantity quantity) {
  return static_cast<int>(quantity);
}

inline constexpr int kQuantities = index_of(Quantity::kLowerOxygenSaturation) + 1;
inline constexpr int kMaxChromophores = 16;
inline constexpr int kMaxQuantities = kQuantities + kMaxChromophores;

/// The most that can be fitted at once.
inline constexpr int kMaxFitted = 24;

/// The first quantities, which every result has, fitted or not.
template <class Real>
struct Skin {
  Real melanin_per_cm;             ///< Absorption at 694 nm.
  Real blood_fraction;             ///< Of the dermis's volume.
  Real oxygen_saturation;          ///< From 0 to 1.
  Real reduced_scattering_per_cm;  ///< At 500 nm.
};

inline constexpr int kMainMaps = 4;

}  // namespace unscatter::skin
