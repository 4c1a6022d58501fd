// The third stage: the role of each column or row, and so the series of values that a table holds.
#pragma once

#include "formats/spectra/meaning.h"
#include "formats/spectra/wavelength_axis.h"
#include "formats/tables/headings.h"

namespace unscatter::formats {

enum class Role : std::uint8_t { kBlank, kWavelength, kValue, kKey, kLabel, kOther };
using Columns = std::vector<std::size_t>;

/// A table while its series are taken from it. It tells `file` of roles and of unused lines.
class Sheet {
 public:
  Sheet(const Cells& cells, const SpectraHints& hints, SpectraFile& file)
      : cells_(&cells), hints_(&hints), file_(&file), used_(cells.rows()) {}

  [[nodiscard]] const Cells& cells() const { return *cells_; }
  [[nodiscard]] const SpectraHints& hints() const { return *hints_; }
  [[nodiscard]] SpectraFile& file() const { return *file_; }

  [[nodiscard]] std::string name_in(std::size_t row, const Columns& columns) const;
  [[nodiscard]] Wavelengths wavelengths(const std::vector<double>& numbers,
                                        std::string_view heading) const;
  /// Only the first block's are told.
  void describe(const std::vector<Role>& roles, std::span<const Heading> headings) const;

  /// Before so many values are read. Throws InvalidInput.
  void claim(std::size_t series, std::size_t values_in_each);
  Series& add(Wavelengths wavelengths);
  void use(std::size_t row) { used_[row] = true; }
  std::deque<Series> finish() &&;

 private:
  const Cells* cells_;
  const SpectraHints* hints_;
  SpectraFile* file_;
  std::deque<Series> series_;
  std::vector<bool> used_;
  std::size_t values_ = 0;
};

/// The columns that a flag names.
Columns columns_named(std::span<const Heading> headings, std::string_view flag,
                      const std::vector<std::string>& names);

void read_columns(Sheet& sheet, const WavelengthAxis& axis);
void read_rows(Sheet& sheet, const WavelengthAxis& axis);

/// Gaps count as values, so that a small table cannot ask for much memory. Throws InvalidInput.
void check_size(std::size_t spectra, std::size_t values, std::size_t text_bytes);

}  // namespace unscatter::formats
