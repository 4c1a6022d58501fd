// The skin model as a user sets it up: a preset, and changes to any of its numbers by name.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/check.h"
#include "core/skin/optics.h"

namespace unscatter::skin {

enum class Preset : std::uint8_t { kStandard, kClassic };
enum class Solver : std::uint8_t { kTransport, kDiffusion };

/// From "standard" or "classic".
std::optional<Preset> preset_named(std::string_view name);

/// The model's numbers. The first kParameters are the members of Skin, in order.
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
  kBackgroundAbsorption,
  kAnisotropy,
  kAnisotropySlope,
  kRefractiveIndex,
  kDiffusionBoundary,
};
inline constexpr int kQuantities = static_cast<int>(Quantity::kDiffusionBoundary) + 1;

/// The name in model files, on the wire and in results.
std::string_view name_of(Quantity quantity);

/// Where the model is defined.
inline constexpr Interval kModelledNm{.low = 380, .high = 1000};

/// Asks for a parameter to be fitted. What is left out keeps its default.
struct Fitted {
  std::optional<double> start;
  std::optional<double> min;
  std::optional<double> max;
};

/// What a user asked for, not yet checked.
struct ModelSettings {
  Preset preset = Preset::kStandard;
  std::map<std::string, std::variant<double, Fitted>> parameters;  ///< A number fixes one.
  std::optional<double> window_min_nm;
  std::optional<double> window_max_nm;
  std::vector<double> noise_sd;  ///< Of reflectance: none, one for all bands, or one for each.
};

/// A fixed parameter has both bounds at its value.
struct Parameter {
  double value;  ///< Where the fit starts, if it is fitted.
  Interval bounds;

  [[nodiscard]] bool fitted() const { return bounds.low < bounds.high; }
};

/// A checked model with all its defaults filled in.
class Model {
 public:
  /// Throws InvalidInput.
  explicit Model(const ModelSettings& settings = {});

  [[nodiscard]] Preset preset() const { return preset_; }
  [[nodiscard]] Interval window_nm() const { return window_nm_; }
  [[nodiscard]] const std::vector<double>& noise_sd() const { return noise_sd_; }
  [[nodiscard]] const Parameter& operator[](Quantity quantity) const {
    return parameters_[static_cast<std::size_t>(quantity)];
  }

  /// False for a number that the preset or the solver makes no use of.
  [[nodiscard]] bool uses(Quantity quantity, Solver solver) const;

  /// Throws InvalidInput if the solver cannot serve this model.
  void check_suits(Solver solver) const;

  /// `wavelength_nm` lies in kModelledNm.
  [[nodiscard]] BandOptics optics_at(double wavelength_nm) const;

 private:
  [[nodiscard]] double value(Quantity quantity) const { return (*this)[quantity].value; }
  [[nodiscard]] double anisotropy_at(double wavelength_nm) const;
  void check_together(const ModelSettings& settings) const;

  Preset preset_;
  Interval window_nm_;
  std::vector<double> noise_sd_;
  std::array<Parameter, kQuantities> parameters_{};
  bool has_own_diffusion_boundary_;
};

}  // namespace unscatter::skin
