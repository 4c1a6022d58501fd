// What is known of each of the model's numbers before anything is measured.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string_view>

#include "core/base/check.h"
#include "core/skin/model/quantity.h"

namespace unscatter::skin {

enum class Preset : std::uint8_t { kStandard, kClassic, kHomogeneous, kOrgan };
inline constexpr std::array<std::string_view, 4> kPresetNames = {"standard", "classic",
                                                                 "homogeneous", "organ"};

constexpr bool has_epidermis(Preset preset) {
  return preset == Preset::kStandard || preset == Preset::kClassic;
}

/// True if the default priors describe it.
constexpr bool is_living(Preset preset) {
  return preset == Preset::kStandard || preset == Preset::kOrgan;
}

/// A Gaussian. For a number that is fitted as its logarithm, `sd` is that of the natural logarithm.
struct Prior {
  double centre;
  double sd;
  /// Beyond this many sd its tail is long, for what is rare but then large, such as jaundice.
  double knee = HUGE_VAL;
};

enum class Scale : std::uint8_t {
  kLinear,
  kLogarithmic,
  /// It spans decades among people, but a fit without a prior may take it down to zero.
  kLogarithmicUnderPrior,
};

/// One unit of a pigment, and how much of that each layer has.
struct Pigment {
  double (*absorption)(double nm) = nullptr;
  double in_epidermis = 0;
  double in_dermis = 1;
};

struct Definition {
  Quantity quantity;
  std::string_view name;  ///< In model files, on the wire and in results.
  std::array<double, kPresetNames.size()> usual;
  Interval allowed;
  std::optional<Interval> bounds;  ///< Of a fit. Absent for a number that cannot be fitted.
  Scale scale = Scale::kLinear;
  std::array<bool, kPresetNames.size()> in_plain_fit{};
  std::optional<Prior> prior;  ///< With it, the number is part of the default fit.
  std::optional<Interval> bounds_under_prior;
  double seen_from_nm = 0;  ///< The default fit leaves it fixed in a window that ends before this.
  /// What the model still lacks adds this much to a standard deviation under the default priors.
  double allowance = 0;
  bool of_instrument = false;
  std::optional<Preset> absent_from;
  Pigment pigment;
};

/// `quantity` is not a user's own.
const Definition& definition_of(Quantity quantity);

/// The same with the organ's column filled in, and with its bounds and prior.
Definition definition_for_organs(Quantity quantity);

}  // namespace unscatter::skin
