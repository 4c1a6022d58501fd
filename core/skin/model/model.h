// The skin model as a user sets it up: a preset, and changes to any of its numbers by name.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/check.h"
#include "core/skin/fit/band_model.h"

namespace unscatter::skin {

enum class Preset : std::uint8_t { kStandard, kClassic, kHomogeneous };
inline constexpr std::array<std::string_view, 3> kPresetNames = {"standard", "classic",
                                                                 "homogeneous"};

enum class Solver : std::uint8_t { kTransport, kDiffusion, kMonteCarlo, kDeltaEddington };
inline constexpr std::array<std::string_view, 4> kSolverNames = {"transport", "diffusion",
                                                                 "montecarlo", "delta-eddington"};

std::optional<Preset> preset_named(std::string_view name);

/// The model's numbers. The first kParameters are the members of Skin, in order. A user's own
/// chromophores follow the last.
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
  kAnisotropy,
  kAnisotropySlope,
  kRefractiveIndex,
  kDiffusionBoundary,
  kUpperDermisThickness,
  kLowerBloodFraction,
  kLowerOxygenSaturation,
};
inline constexpr int kQuantities = static_cast<int>(Quantity::kLowerOxygenSaturation) + 1;

/// Where the model is defined.
inline constexpr Interval kModelledNm{.low = 380, .high = 1000};

/// Asks for a parameter to be fitted. What is left out keeps its default.
struct Fitted {
  std::optional<double> start;
  std::optional<double> min;
  std::optional<double> max;
};

/// An absorber of the user's own. Its amount is the parameter of the same name.
struct Chromophore {
  std::vector<double> wavelengths_nm;
  std::vector<double> absorption_per_cm;  ///< Of one unit.
  bool in_epidermis = false;
};

/// Two fibres side by side on a homogeneous medium.
struct Probe {
  double distance_cm = 0;
  double source_radius_cm = 0;
  double detector_radius_cm = 0;
  /// Without it, the source shines along the normal and the detector accepts all angles.
  std::optional<double> numerical_aperture;
  double index_above = 1;
};

/// What a user asked for, not yet checked.
struct ModelSettings {
  Preset preset = Preset::kStandard;
  std::map<std::string, std::variant<double, Fitted>> parameters;  ///< A number fixes one.
  std::optional<double> window_min_nm;
  std::optional<double> window_max_nm;
  std::vector<double> noise_sd;  ///< Of reflectance: none, one for all bands, or one for each.
  std::map<std::string, Chromophore> chromophores;
  std::optional<Probe> probe;
};

/// A fixed parameter has both bounds at its value.
struct Parameter {
  std::string name;  ///< In model files, on the wire and in results.
  double value;      ///< Where the fit starts, if it is fitted.
  Interval bounds;
  Effect effect;
  bool logarithmic;

  [[nodiscard]] bool fitted() const { return bounds.low < bounds.high; }
};

/// A camera's band, with a Gaussian response.
struct Band {
  double nm;
  double fwhm_nm = 0;
};

/// A checked model with all its defaults filled in.
class Model {
 public:
  /// Throws InvalidInput.
  explicit Model(const ModelSettings& settings = {});

  [[nodiscard]] Preset preset() const { return settings_.preset; }
  [[nodiscard]] Interval window_nm() const { return window_nm_; }
  [[nodiscard]] const std::vector<double>& noise_sd() const { return settings_.noise_sd; }
  [[nodiscard]] const std::map<std::string, Chromophore>& chromophores() const {
    return settings_.chromophores;
  }
  [[nodiscard]] const std::optional<Probe>& probe() const { return settings_.probe; }
  [[nodiscard]] bool has_three_layers() const {
    return (*this)[Quantity::kUpperDermisThickness].value > 0;
  }

  [[nodiscard]] const Parameter& operator[](Quantity quantity) const {
    return parameters_[static_cast<std::size_t>(quantity)];
  }

  /// Those that the preset and the solver make use of.
  [[nodiscard]] std::vector<Quantity> quantities(Solver solver) const;
  /// Throws InvalidInput that suggests the nearest name.
  [[nodiscard]] Quantity quantity_named(std::string_view name) const;
  /// The members of Skin, fitted or not, and then the others that are fitted.
  [[nodiscard]] std::vector<Quantity> fit_order() const;

  /// Throws InvalidInput if the solver cannot serve this model.
  void check_suits(Solver solver) const;
  /// Throws InvalidInput if a user's chromophore is not known at this wavelength.
  void check_covers(double wavelength_nm) const;

  /// Every quantity's value, in their order.
  [[nodiscard]] std::vector<double> values() const;

  /// The band lies in kModelledNm. A width of a few nm is allowed for in the blood's absorption.
  [[nodiscard]] BandOptics optics_at(Band band, std::span<const double> values) const;
  [[nodiscard]] BandOptics optics_at(double wavelength_nm) const {
    return optics_at({wavelength_nm}, values());
  }

  /// What one unit of a quantity adds. Zero for those that act in another way.
  [[nodiscard]] ExtraSpectrum spectrum_of(Quantity quantity, double wavelength_nm) const;

 private:
  void check_together() const;

  ModelSettings settings_;
  Interval window_nm_;
  std::vector<Parameter> parameters_;
};

}  // namespace unscatter::skin
