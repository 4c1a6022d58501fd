#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/text.h"
#include "formats/spectra/sheet.h"

namespace unscatter::formats {
namespace {

/// Spectra along the rows under one row of wavelengths.
class RowReader {
 public:
  RowReader(Sheet& sheet, std::size_t top)
      : sheet_(&sheet),
        cells_(&sheet.cells()),
        top_(top),
        axes_(axes_in_row(*cells_, top, sheet.hints().wavelength_line.has_value())),
        roles_(cells_->width(top), Role::kOther) {
    for (const AxisRow& axis : axes_) {
      for (const std::size_t column : axis.columns) {
        roles_[column] = Role::kValue;
      }
    }
    first_ = std::ranges::find(roles_, Role::kValue) - roles_.begin();
    std::vector<Heading> headings;
    headings.reserve(roles_.size());
    for (std::size_t column = 0; column < roles_.size(); ++column) {
      headings.push_back({.name = cells_->text(top, column)});
    }
    find_keys(headings);
    sheet.file().roles.add(fmt::format("line {}: wavelengths", cells_->line(top)));
    sheet.describe(roles_, headings);
    sheet.use(top);
    // A title or the corner may say what all values are, but "time" or "SpO2 (%)" heads the names.
    const std::string corner = lower_case(first_ > 0 ? cells_->text(top, 0) : "");
    const bool is_of_values =
        meaning_of(corner).quantity < Quantity::kSpread && !matches("*o2*", corner);
    const std::string title =
        stated_quantity(*cells_, {.first_above = top - std::min<std::size_t>(top, 20),
                                  .rows = {static_cast<std::uint32_t>(top)}});
    for (const AxisRow& axis : axes_) {
      wavelengths_.push_back(sheet.wavelengths(axis.numbers, axis.heading));
      meanings_.push_back(
          meaning_of(joined(joined(title, is_of_values ? corner : ""), axis.label)));
    }
  }

  /// Rows just above the wavelengths are spectra too, unless they hold whole numbers.
  void read_above() {
    std::size_t row = top_;
    while (row > 0 && cells_->written(row - 1) == cells_->written(top_) &&
           std::fmod(cells_->number(row - 1, first_).value_or(0), 1) != 0) {
      --row;
    }
    for (; row < top_; ++row) {
      add_series(row);
    }
  }

  /// Returns the next row of wavelengths, or the end.
  std::size_t read() {
    std::size_t row = top_ + 1;
    for (; row < cells_->rows() && !heads_others(row); ++row) {
      // A footer is short, and a row of units says nm. A spectrum of gaps is kept, to be flagged.
      const bool is_footer = cells_->width(row) <= first_ + 1 && !cells_->number(row, first_);
      if (!is_footer && !cells_->whole(row).starts_with("# ") &&
          !names_wavelengths(cells_->cell(row, first_))) {
        add_series(row);
      }
    }
    return row;
  }

 private:
  /// The cells before the first value, or if there are none the words after it.
  void find_keys(std::span<const Heading> headings) {
    keys_ = columns_named(headings, "--key-column", sheet_->hints().key_columns);
    const bool are_stated = !keys_.empty();
    for (std::size_t column = 0; column < roles_.size(); ++column) {
      const bool follows = first_ == 0 && roles_[column] != Role::kValue &&
                           top_ + 1 < cells_->rows() && cells_->is_word(top_ + 1, column);
      if (!are_stated && (column < first_ || follows)) {
        keys_.push_back(column);
      }
    }
    for (const std::size_t key : keys_) {
      roles_[key] = Role::kKey;
    }
  }

  [[nodiscard]] bool heads_others(std::size_t row) const {
    const auto is_as_above = [&](std::size_t column) {
      return cells_->cell(row, column) == cells_->cell(top_, column);
    };
    const auto is_as_sure = [&](const AxisRow& axis) {
      return axis.evidence.is_nanometres == axes_[0].evidence.is_nanometres &&
             axis.evidence.rank >= axes_[0].evidence.rank;
    };
    return (is_as_above(0) || is_as_above(first_) || names_wavelengths(cells_->cell(row, 0))) &&
           std::ranges::any_of(axes_in_row(*cells_, row), is_as_sure);
  }

  void add_series(std::size_t row) {
    sheet_->use(row);
    // R writes no heading over its row names, so they shift the values by one.
    const std::size_t width = cells_->width(row);
    const std::size_t shift = width == roles_.size() + 1 && cells_->number(row, width - 1) &&
                                      (first_ == 0 || cells_->is_word(row, first_))
                                  ? 1
                                  : 0;
    const std::string name = sheet_->name_in(row, shift > 0 ? Columns{first_} : keys_);
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      const Columns& columns = axes_[i].columns;
      sheet_->claim(1, columns.size());
      Series& series = sheet_->add(wavelengths_[i]);
      series.spectrum.name = axes_.size() > 1 ? joined(name, axes_[i].label) : name;
      series.meaning = meaning_of(meanings_[i], name);
      series.meaning.is_percent |= cells_->cell(row, columns[0] + shift).ends_with('%');
      series.spectrum.values.assign(columns.size(), NAN);
      // A cell too few or too many has moved the values off their wavelengths.
      if (cells_->written(row) <= columns.back() + shift ||
          (width > roles_.size() + shift && !cells_->is_word(row, roles_.size() + shift))) {
        sheet_->file().notes.add(
            fmt::format("line {} has {} cells in place of {}, so its values are left out",
                        cells_->line(row), cells_->written(row), roles_.size() + shift));
        continue;
      }
      std::ranges::transform(columns, series.spectrum.values.begin(), [&](std::size_t column) {
        return cells_->number(row, column + shift).value_or(NAN);
      });
    }
  }

  Sheet* sheet_;
  const Cells* cells_;
  std::size_t top_;
  std::vector<AxisRow> axes_;
  std::vector<Role> roles_;
  std::size_t first_ = 0;  ///< The first column of values.
  Columns keys_;
  std::vector<Wavelengths> wavelengths_;  ///< For each axis, as are the meanings.
  std::vector<Meaning> meanings_;
};

}  // namespace

void read_rows(Sheet& sheet, const WavelengthAxis& axis) {
  sheet.file().layout = SpectraLayout::kRows;
  for (std::size_t row = axis.place; row < sheet.cells().rows();) {
    RowReader reader(sheet, row);
    if (row == axis.place) {
      reader.read_above();
    }
    row = reader.read();
  }
}

}  // namespace unscatter::formats
