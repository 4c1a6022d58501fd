// Bands whose responses have been measured, with their second peaks and leaks.
#pragma once

#include <span>
#include <vector>

#include "core/imaging/band.h"

namespace unscatter {

/// Straight between its points, and zero beyond its ends.
struct Curve {
  std::vector<double> wavelengths_nm;  ///< Rising.
  std::vector<double> values;

  /// Throws InvalidInput.
  void check() const;
  [[nodiscard]] double at(double nm) const;
};

/// Each curve has a scale of its own, since a white reference divides that out.
struct MeasuredResponses {
  std::vector<Curve> bands;
  /// The light, in the unit that the responses are to. Without points it is level.
  Curve lamp;

  /// There are none, or `count`. Throws InvalidInput. The other methods need responses that have
  /// passed this.
  void check_are_for(std::size_t count) const;

  /// The middle of each band's highest peak, at half its height.
  [[nodiscard]] std::vector<double> wavelengths_nm() const;

  /// Under the lamp. What lies outside `known_nm` is taken from its nearer end. Throws InvalidInput
  /// if that is most of it, or if it hardly responds at `named_nm`, the wavelength that it goes by.
  [[nodiscard]] BandResponse of_band(int band, double named_nm, Interval known_nm) const;
};

}  // namespace unscatter
