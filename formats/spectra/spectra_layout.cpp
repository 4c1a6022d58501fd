#include "formats/spectra/spectra_layout.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/spectra/spectra_axis.h"

namespace unscatter::formats {
namespace {

constexpr double kNoNumber = std::numeric_limits<double>::quiet_NaN();
/// Gaps count as values, so that a sparse table cannot ask for more memory than a full one.
constexpr std::size_t kMostValues = 64'000'000;

/// The first `count`, as one name.
std::string joined_cells(const Row& row, std::size_t count) {
  std::string name;
  for (std::size_t column = 0; column < count; ++column) {
    name.append(column > 0 ? 1 : 0, ' ').append(row.text(column));
  }
  return name;
}

void check_values(std::size_t spectra, std::size_t wavelengths) {
  if (spectra * wavelengths > kMostValues) {
    throw InvalidInput(
        fmt::format("there are {} spectra of {} wavelengths; expected at most {} values", spectra,
                    wavelengths, kMostValues));
  }
}

RawSpectra from_rows(const Delimited& table, const Candidate& axis) {
  check_values(axis.data.size(), axis.wavelengths.size());
  RawSpectra raw{.layout = SpectraLayout::kRows, .wavelengths = axis.wavelengths};
  for (const Row* row : axis.data) {
    // R writes no heading over its row names, so they shift the values by one.
    const bool shifted =
        axis.column == 0 && row->cells.size() == axis.headings[0]->cells.size() + 1;
    const std::size_t first = axis.column + (shifted ? 1 : 0);
    NamedSpectrum& spectrum = raw.spectra.emplace_back();
    spectrum.name = joined_cells(*row, first);
    for (std::size_t band = 0; band < axis.wavelengths.size(); ++band) {
      spectrum.values.push_back(table.number(*row, first + band).value_or(kNoNumber));
    }
    // A cell too few or too many has moved the values off their wavelengths.
    const std::size_t expected = axis.headings[0]->cells.size() + (shifted ? 1 : 0);
    if (row->written < first + axis.wavelengths.size() || row->cells.size() > expected) {
      std::ranges::fill(spectrum.values, kNoNumber);
      raw.notes.push_back(
          fmt::format("line {} has {} cells in place of {}, so its values are left out", row->line,
                      row->written, expected));
    }
    raw.headings.push_back(lower_case(axis.headings[0]->text(0)) +
                           (row->text(first).ends_with('%') ? " (%)" : ""));
  }
  return raw;
}

struct ColumnHeading {
  std::string name;
  std::string all;
};

/// Up to two rows head the columns: names over units, or groups over names. A group's name stands
/// only over its first column.
std::vector<ColumnHeading> column_headings(const Candidate& axis, std::size_t columns) {
  const auto is_heading = [&](const Row* row) {
    return row->cells.size() > 1 && row->cells.size() <= columns + 1 &&
           (row->text(axis.column).empty() || names_wavelengths(row->text(axis.column)));
  };
  std::vector<ColumnHeading> headings(columns);
  const Rows& rows = axis.headings;
  // R writes no heading over its row names, which are numbers or else the wavelengths themselves.
  if (axis.column <= 1 && !rows.empty() && rows[0]->cells.size() + 1 == columns &&
      names_wavelengths(rows[0]->text(0)) == (axis.column == 1) &&
      (axis.column == 1 || rows[0]->cells[0].starts_with('"'))) {
    for (std::size_t column = 1; column < columns; ++column) {
      headings[column] = {.name = rows[0]->text(column - 1),
                          .all = lower_case(rows[0]->text(column - 1))};
    }
    return headings;
  }
  if (rows.empty() || (!is_heading(rows[0]) && rows[0]->cells.size() != columns)) {
    return headings;
  }
  // Some instruments write a sample's name over its own pair of columns, the wavelengths first.
  const bool paired = rows.size() == 2 && columns > 2 &&
                      rows[0]->text(axis.column + 2) == rows[0]->text(axis.column) &&
                      rows[1]->text(axis.column + 1).empty() &&
                      !rows[1]->text(axis.column + 2).empty();
  const bool stacked = paired || (rows.size() == 2 && is_heading(rows[1]));
  const bool over_units = stacked && !paired && !rows[1]->text(axis.column).empty();
  std::string group;
  for (std::size_t column = 0; column < columns; ++column) {
    const std::string own = rows[0]->text(column);
    const std::string upper = stacked ? rows[1]->text(column) : "";
    group = upper.empty() && !over_units ? group : upper;
    headings[column] = {
        .name = over_units ? upper : std::string(trim(fmt::format("{} {}", group, own))),
        .all = lower_case(fmt::format("{} {}", upper, own))};
  }
  return headings;
}

/// Refuses tables whose cells cannot be matched with their columns.
void check_cells(const Delimited& table, const Candidate& axis, std::size_t columns) {
  const auto ragged = std::ranges::find_if(axis.data, [&](const Row* row) {
    return row->cells.size() < columns && row->cells.size() > axis.column + 1;
  });
  if (table.delimiter_name() == "spaces" && ragged != axis.data.end()) {
    throw InvalidInput(
        fmt::format("line {} has {} values, and spaces do not show which are missing; expected {}, "
                    "with NaN for a gap",
                    (*ragged)->line, (*ragged)->cells.size(), columns));
  }
  const bool has_point = std::ranges::any_of(axis.data, [](const Row* row) {
    return std::ranges::any_of(row->cells, [](std::string_view cell) {
      return cell.find_first_of(".,") != std::string_view::npos;
    });
  });
  if (table.delimiter_name() == "comma" && !has_point && axis.score % 2 == 1 &&
      axis.headings[0]->written < columns) {
    throw InvalidInput(fmt::format(
        "line {} has more cells than the heading, as if commas marked both decimals and cells; "
        "expected semicolons between cells, or decimal points",
        axis.data[0]->line));
  }
}

/// True for a column that gives the wavelengths again. Throws if it gives other ones.
bool repeats_wavelengths(const Candidate& axis, const NamedSpectrum& spectrum, std::size_t column) {
  if (spectrum.values == axis.wavelengths) {
    return true;
  }
  std::vector<double> numbers = spectrum.values;
  std::erase_if(numbers, [](double x) { return std::isnan(x); });
  const bool headed_alike =
      !axis.headings.empty() && names_wavelengths(axis.headings[0]->text(column));
  const auto near = [](double a, double b) { return std::abs(a / b - 1) < 0.1; };
  if (plausibility(numbers, false) > 0 &&
      ((headed_alike && plausibility(numbers, false) == 2) ||
       (near(std::ranges::min(numbers), std::ranges::min(axis.wavelengths)) &&
        near(std::ranges::max(numbers), std::ranges::max(axis.wavelengths))))) {
    throw InvalidInput(fmt::format(
        "column {} holds other wavelengths than column {}; expected the same for all spectra. "
        "Save each set in a file of its own",
        column + 1, axis.column + 1));
  }
  return false;
}

RawSpectra from_columns(const Delimited& table, const Candidate& axis) {
  const std::size_t columns = std::ranges::max(axis.data, {}, [](const Row* row) {
                                return row->cells.size();
                              })->cells.size();
  check_values(columns, axis.data.size());
  const std::vector<ColumnHeading> headings = column_headings(axis, columns);
  RawSpectra raw{.layout = SpectraLayout::kColumns, .wavelengths = axis.wavelengths};
  check_cells(table, axis, columns);
  for (std::size_t column = 0; column < columns; ++column) {
    NamedSpectrum spectrum{.name = headings[column].name};
    for (const Row* row : axis.data) {
      spectrum.values.push_back(table.number(*row, column).value_or(kNoNumber));
    }
    const bool blank = spectrum.name.empty() && std::ranges::all_of(axis.data, [&](const Row* row) {
                         return row->text(column).empty();
                       });
    // Left of the wavelengths, whole numbers and text only number or label the rows.
    const bool labels =
        column < axis.column &&
        std::ranges::none_of(spectrum.values, [](double x) { return x > std::floor(x); });
    if (column == axis.column || blank || labels || repeats_wavelengths(axis, spectrum, column)) {
      continue;
    }
    raw.spectra.push_back(std::move(spectrum));
    raw.headings.push_back(headings[column].all +
                           (axis.data[0]->text(column).ends_with('%') ? " (%)" : ""));
  }
  const bool rising = axis.wavelengths.front() < axis.wavelengths.back();
  const auto turn = std::ranges::adjacent_find(
      axis.wavelengths, [&](double a, double b) { return rising ? b < a : a < b; });
  if (turn != axis.wavelengths.end()) {
    raw.notes.push_back(
        fmt::format("the wavelengths are out of order at line {}, and have been sorted; {} or {} "
                    "may be mistyped",
                    axis.data[turn - axis.wavelengths.begin()]->line, turn[0], turn[1]));
  }
  for (const Row* row = axis.data.front(); row != axis.data.back(); ++row) {
    if (!labelled_number(table, *row, axis.column)) {
      raw.notes.push_back(fmt::format(
          "line {} has no wavelength, and is left out with any others like it", row->line));
      break;
    }
  }
  return raw;
}

/// Regroups a table that has one value to a line, by the first column that gives each spectrum each
/// wavelength once. Nothing if no column does.
std::optional<RawSpectra> from_long(const Delimited& table, const Candidate& axis) {
  std::map<double, std::size_t> bands;
  for (const double wavelength : axis.wavelengths) {
    bands.emplace(wavelength, bands.size());
  }
  const std::size_t columns = axis.data[0]->cells.size();
  const std::vector<ColumnHeading> headings = column_headings(axis, columns);
  // After each column by itself, all those left of the wavelengths are tried together.
  const std::size_t together = std::min(columns, kMostColumns);
  const auto name_in = [&](const Row& row, std::size_t key) {
    return key < together ? row.text(key) : joined_cells(row, axis.column);
  };
  for (std::size_t key = 0; key <= together; ++key) {
    std::map<std::string, std::map<double, const Row*>> groups;
    std::vector<std::string> order;
    bool unique = key != axis.column;
    for (std::size_t i = 0; unique && i < axis.data.size(); ++i) {
      const std::string name = name_in(*axis.data[i], key);
      if (!groups.contains(name)) {
        order.push_back(name);
      }
      unique = groups[name].emplace(axis.wavelengths[i], axis.data[i]).second;
    }
    if (!unique || 2 * order.size() > axis.data.size()) {
      continue;
    }
    const auto named = std::ranges::find_if(headings, [](const ColumnHeading& each) {
      return each.all.find("refl") != std::string::npos;
    });
    const std::size_t value = named != headings.end() ? named - headings.begin()
                                                      : std::max(key % together, axis.column) + 1;
    check_values(order.size(), bands.size());
    RawSpectra raw{.layout = SpectraLayout::kLong,
                   .wavelengths = std::vector<double>(bands.size())};
    for (const std::string& name : order) {
      NamedSpectrum& spectrum =
          raw.spectra.emplace_back(NamedSpectrum{name, std::vector(bands.size(), kNoNumber)});
      for (const auto& [wavelength, row] : groups[name]) {
        raw.wavelengths[bands[wavelength]] = wavelength;
        spectrum.values[bands[wavelength]] = table.number(*row, value).value_or(kNoNumber);
      }
      raw.headings.push_back(value < columns ? headings[value].all : "");
    }
    raw.notes.push_back(
        fmt::format("each line is one value of a spectrum, taken from column {}", value + 1));
    return raw;
  }
  return std::nullopt;
}

}  // namespace

RawSpectra find_spectra(const Delimited& table, SpectraLayout layout) {
  Candidate column;
  for (std::size_t i = 0; layout != SpectraLayout::kRows && i < kMostColumns; ++i) {
    if (Candidate each = as_column(table, i); each.score > column.score) {
      column = std::move(each);
    }
  }
  Candidate row;
  const bool rows_allowed = layout == SpectraLayout::kUnknown || layout == SpectraLayout::kRows;
  for (std::size_t i = 0; rows_allowed && i < std::min(table.rows().size(), kMostRows); ++i) {
    if (Candidate each = as_row(table, i); each.score > row.score) {
      row = std::move(each);
    }
  }
  if (column.score == 0 && row.score == 0) {
    throw InvalidInput(
        "found no spectrum; expected a column or a row of rising or falling wavelengths, in nm or "
        "micrometres, with numbers beside it");
  }
  if (column.score == row.score) {
    throw InvalidInput(
        fmt::format("both column {} and line {} could be the wavelengths; expected --layout "
                    "columns or --layout rows",
                    column.column + 1, row.headings[0]->line));
  }
  if (row.score > column.score) {
    return from_rows(table, row);
  }
  std::vector<double> sorted = column.wavelengths;
  std::ranges::sort(sorted);
  const bool mostly_repeated =
      std::ranges::unique(sorted).size() >= sorted.size() / 3 && sorted.size() > 3;
  if (layout == SpectraLayout::kLong || (layout == SpectraLayout::kUnknown && mostly_repeated)) {
    if (std::optional<RawSpectra> regrouped = from_long(table, column)) {
      return std::move(*regrouped);
    }
  }
  return from_columns(table, column);
}

}  // namespace unscatter::formats
