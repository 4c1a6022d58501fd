#pragma once

#include <vector>

#include "core/skin/fit/fit_result.h"

namespace unscatter::skin {

/// What a table's Monte Carlo noise does to fits, from fits to independent parts of its photons.
class PartScatter {
 public:
  /// `whole` is the fit to all photons. It must outlive this.
  PartScatter(const FitResult& whole, std::size_t spectra);

  void add(const FitResult& part);

  /// Adds the variance of the parts' mean to that of each of the whole's parameters.
  void widen_deviations();

 private:
  struct Sums {
    double squares = 0;
    int parts = 0;
  };

  FitResult whole_;
  std::vector<Sums> sums_;
};

}  // namespace unscatter::skin
