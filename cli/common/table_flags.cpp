#include "cli/common/table_flags.h"

#include "core/base/check.h"

namespace unscatter::cli {

void CellFlags::add_to(std::vector<Flag>& flags) {
  flags.push_back({.names = "--delimiter",
                   .target = &delimiter_,
                   .help = "What separates a table's cells",
                   .choices = {formats::kDelimiterNames.begin(), formats::kDelimiterNames.end()}});
  flags.push_back({.names = "--lines",
                   .target = &lines_,
                   .help = "Read only these lines of a table, counted from 1",
                   .placeholder = "FIRST:LAST"});
}

formats::CellHints CellFlags::hints() const {
  formats::CellHints hints{.delimiter = delimiter_};
  if (!lines_.empty()) {
    const std::vector<double> ends = parse_numbers("--lines", lines_, ':', 2, "FIRST:LAST");
    hints.first_line = whole_number("the first of --lines", ends[0], {.low = 1, .high = 1e9});
    hints.last_line = whole_number("the last of --lines", ends[1], {.low = ends[0], .high = 1e9});
  }
  return hints;
}

void SpectraFlags::add_to(std::vector<Flag>& flags) {
  flags.insert(
      flags.end(),
      {{.names = "--select",
        .target = &hints_.names,
        .help = "Take only spectra of this name, in which * stands for anything; may be repeated",
        .placeholder = "NAME"},
       {.names = "--layout",
        .target = &layout_,
        .help = "How a file of spectra is laid out; long is one value to a line",
        .choices = {formats::kSpectraLayouts.begin(), formats::kSpectraLayouts.end()}},
       {.names = "--wavelength-column",
        .target = &hints_.wavelength_column,
        .help = "The column of wavelengths, by its heading or its number from 1",
        .placeholder = "COLUMN"},
       {.names = "--wavelength-line",
        .target = &wavelength_line_,
        .help = "The line of wavelengths, where spectra are in rows",
        .placeholder = "N"},
       {.names = "--key-column",
        .target = &hints_.key_columns,
        .help = "A column that names the spectra; may be repeated",
        .placeholder = "COLUMN"},
       {.names = "--value-column",
        .target = &hints_.value_columns,
        .help = "A column of values, where wavelengths are in a column; may be repeated",
        .placeholder = "COLUMN"}});
  cells_.add_to(flags);
}

formats::SpectraHints SpectraFlags::hints() const {
  formats::SpectraHints hints = hints_;
  hints.cells = cells_.hints();
  hints.layout = named<formats::SpectraLayout>(formats::kSpectraLayouts, layout_);
  hints.wavelength_line = wavelength_line_;
  const bool says_rows = wavelength_line_ || layout_ == "rows";
  if (says_rows && (!hints.wavelength_column.empty() || !hints.value_columns.empty() ||
                    layout_ == "columns" || layout_ == "long")) {
    throw InvalidInput(
        "the flags put the spectra both in rows and in columns; expected --wavelength-line and "
        "--select for rows, or --wavelength-column and --value-column for columns");
  }
  if (!hints.value_columns.empty() && layout_ == "auto") {
    hints.layout = formats::SpectraLayout::kLong;
  }
  return hints;
}

}  // namespace unscatter::cli
