// The third stage begins with the column or the row that holds the wavelengths.
#pragma once

#include <span>

#include "formats/spectra/spectra_file.h"
#include "formats/tables/blocks.h"

namespace unscatter::formats {

/// What speaks for numbers being wavelengths, the weightiest first.
struct Evidence {
  bool is_named;
  bool is_nanometres;  ///< A reflectance could pass for micrometres.
  /// 2 if they are evenly spread over visible light, 1 if they could also be serial numbers or
  /// chance, and 0 if they span too little of it.
  int rank;

  auto operator<=>(const Evidence&) const = default;
};

bool names_wavelengths(std::string_view heading);

AxisColumn wavelength_column(std::size_t column);

/// Nothing if the numbers cannot be wavelengths.
std::optional<Evidence> evidence_for(std::span<const double> numbers, std::string_view heading);

std::vector<double> in_nanometres(std::vector<double> numbers, std::string_view heading);

/// A row's cells that have one label, such as R450, R460 and R470.
struct AxisRow {
  std::string label;
  std::string heading;  ///< What the cells before them say.
  std::vector<std::size_t> columns;
  std::vector<double> numbers;
  Evidence evidence{};
};

/// Those that can be wavelengths.
std::vector<AxisRow> axes_in_row(const Cells& cells, std::size_t row, bool is_stated = false);

struct WavelengthAxis {
  bool is_row;
  std::size_t place;          ///< The row or the column.
  std::vector<Block> blocks;  ///< Of a column, those that hold spectra.
};

/// Throws InvalidInput, which lists the candidates if none is the best.
WavelengthAxis find_wavelengths(const Cells& cells, const SpectraHints& hints);

}  // namespace unscatter::formats
