#pragma once

#include <span>
#include <vector>

#include "core/base/check.h"
#include "core/imaging/band.h"
#include "core/skin/phantom/anatomy.h"

namespace unscatter::skin {

/// One person's reflectance for the millions of samples of a synthetic scan. Each band is solved on
/// a grid that spans just the skins asked for, and interpolated to within 1e-4. Immutable.
class DirectSpectra {
 public:
  /// The bands are a few nm wide at most. Each takes about 15 ms of one core.
  DirectSpectra(const Anatomy& anatomy, std::span<const Band> bands, const Skin<Interval>& skins);
  ~DirectSpectra();

  /// `skin` lies within the intervals.
  [[nodiscard]] double reflectance(int band, const Skin<double>& skin) const;

 private:
  class Grid;
  Anatomy anatomy_;
  std::vector<Grid> grids_;
};

}  // namespace unscatter::skin
