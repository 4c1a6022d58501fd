#pragma once

#include <algorithm>
#include <stdexcept>

namespace unscatter {

/// One column of a table at a wavelength, interpolated linearly. The rows have a rising member
/// `wavelength_nm`.
template <class Table, class Row>
double interpolate(const Table& table, double Row::* column, double wavelength_nm) {
  const bool covered =
      wavelength_nm >= table.front().wavelength_nm && wavelength_nm <= table.back().wavelength_nm;
  if (!covered) {
    throw std::out_of_range("wavelength outside a spectral table");
  }
  const auto above = std::ranges::lower_bound(table.begin() + 1, table.end(), wavelength_nm, {},
                                              &Row::wavelength_nm);
  const Row& high = *above;
  const Row& low = *(above - 1);
  const double share =
      (wavelength_nm - low.wavelength_nm) / (high.wavelength_nm - low.wavelength_nm);
  return low.*column + share * (high.*column - low.*column);
}

}  // namespace unscatter
