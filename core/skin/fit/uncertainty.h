#pragma once

#include <vector>

#include "core/skin/line_plan.h"

namespace unscatter::skin {

/// Of the parameters that are fitted, in the order of Model::fit_order.
struct Correlations {
  std::vector<float> matrix;  ///< Square. NaN for a spectrum that no skin fits.
  std::uint32_t confounded;   ///< A bit for each one that the others can stand in for.
};

/// From a result that has the curvature. Parameters that are exactly redundant get a correlation
/// next to 1, so that the user learns which they are.
Correlations correlations_of(const LinePlan& plan, const LineResult& result, int pixel);

/// What a table's Monte Carlo noise does to fits, from fits to independent parts of its photons.
class PartScatter {
 public:
  /// `whole` is the fit to all photons. It must outlive this.
  PartScatter(const LineResult& whole, std::size_t spectra);

  void add(const LineResult& part);

  /// Adds the variance of the parts' mean to that of each of the whole's parameters.
  void widen_deviations();

 private:
  struct Sums {
    double squares = 0;
    int parts = 0;
  };

  LineResult whole_;
  std::vector<Sums> sums_;
};

}  // namespace unscatter::skin
