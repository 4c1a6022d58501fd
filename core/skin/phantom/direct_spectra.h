#pragma once

#include <span>
#include <vector>

#include "core/check.h"
#include "core/skin/model/optics.h"

namespace unscatter::skin {

/// The standard skin's reflectance for the millions of samples of a synthetic scan, with nothing
/// taken from the fit's table. Each band is solved by adding-doubling on a grid that spans just the
/// skins asked for, and interpolated to within 1e-4. Immutable.
class DirectSpectra {
 public:
  /// Takes about 15 ms of one core for each band.
  DirectSpectra(std::span<const double> wavelengths_nm, const Skin<Interval>& skins);
  ~DirectSpectra();

  /// `skin` lies within the intervals.
  [[nodiscard]] double reflectance(int band, const Skin<double>& skin) const;

 private:
  class Band;
  std::vector<Band> bands_;
};

}  // namespace unscatter::skin
