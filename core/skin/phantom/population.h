// Random people under imperfect cameras, to measure a fit's accuracy on.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/base/check.h"
#include "core/imaging/band.h"
#include "core/skin/phantom/anatomy.h"

namespace unscatter::skin {

struct Tone {
  std::string_view name;
  Interval melanin_per_cm;
};

inline constexpr std::array kTones = {Tone{"light", {1, 4}}, Tone{"medium", {4, 10}},
                                      Tone{"dark", {10, 25}}, Tone{"very_dark", {25, 50}}};

struct Population {
  Interval melanin_per_cm;
  int people;
  std::uint64_t seed = 1;
  /// Each person's constants are moved by about one standard deviation of the default priors, some
  /// up and some down.
  bool off_centre = false;
  bool other_blood = false;  ///< See other_absorbers.
  double noise_sd = 0.002;
};

struct Measurements {
  std::vector<Skin<double>> truth;
  std::vector<float> spectra;  ///< One after another.
};

/// Every constant of the Anatomy varies. So do each camera's gain, by 20% either way, its surface
/// reflection, up to 0.015, and its wavelengths, by 1 nm. The bands are evenly spaced, and as wide
/// as their spacing. A person takes about 30 ms of one core for 160 bands.
Measurements measure(const Population& population, std::span<const double> wavelengths_nm);

/// The same people through these bands, with noise of a share of each band's signal. If they
/// `follow_the_model`, they are Anatomy() under a camera without faults.
Measurements measure(const Population& population, std::span<const BandResponse> bands,
                     double noise_share, bool follow_the_model);

/// Medians, but for the last. Saturations are in points, and the others are in per cent.
struct Accuracy {
  double saturation_error;
  double saturation_bias;
  double saturation_sd;
  double blood_error;
  double melanin_error;
  double within_two_sd;  ///< The true saturations that are.
};

/// One that could not be fitted counts as the worst.
Accuracy accuracy_of(std::span<const Skin<double>> truth, const Skin<const float*>& found,
                     const float* saturation_sd);

}  // namespace unscatter::skin
