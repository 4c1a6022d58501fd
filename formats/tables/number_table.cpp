#include "formats/tables/number_table.h"

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/tables/cells.h"

namespace unscatter::formats {
namespace {

/// NumPy writes its headings as a comment.
std::vector<std::string> headings_in(const Cells& cells, std::size_t row, std::size_t width) {
  std::vector<std::string> headings(cells.width(row));
  for (std::size_t column = 0; column < headings.size(); ++column) {
    headings[column] = cells.text(row, column);
  }
  if (cells.is_comment(row)) {
    const std::vector<std::string_view> words = split(cells.whole(row), "# \t,;\r");
    headings.assign(words.begin(), words.end());
  }
  return headings.size() == width ? headings : std::vector<std::string>();
}

/// True if it has a cell, though perhaps an empty one, under each of the headings.
bool lies_under(const Cells& cells, std::size_t row, std::optional<std::size_t> headings) {
  return headings && !cells.is_comment(*headings) && cells.width(*headings) == cells.written(row);
}

bool begins_numbers(const Cells& cells, std::size_t row, std::optional<std::size_t> above) {
  return cells.number(row, 0) ||
         (lies_under(cells, row, above) && cells.number(row, cells.width(row) - 1) &&
          !cells.number(above.value_or(row), cells.width(row) - 1));
}

void append_row(const Cells& cells, std::size_t row, NumberTable& table) {
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const std::optional<double> value = cells.number(row, column);
    if (cells.width(row) != table.columns.size()) {
      throw InvalidInput(fmt::format("line {} is {}; expected {} numbers", cells.line(row),
                                     quote(cells.whole(row)), table.columns.size()));
    }
    if (!value) {
      throw InvalidInput(fmt::format(
          "line {} has {} in column {}; expected {} numbers and nothing else", cells.line(row),
          quote(cells.cell(row, column)), column + 1, table.columns.size()));
    }
    table.columns[column].push_back(*value / (cells.cell(row, column).ends_with('%') ? 100 : 1));
  }
}

}  // namespace

NumberTable parse_number_table(std::string_view text) {
  const Cells cells(text);
  NumberTable table;
  std::optional<std::size_t> above;
  for (std::size_t row = 0; row < cells.rows(); ++row) {
    if (cells.width(row) == 0) {
      continue;
    }
    if (cells.is_comment(row) || (table.columns.empty() && !begins_numbers(cells, row, above))) {
      above = cells.is_comment(row) && above && !cells.is_comment(*above) ? above : row;
      continue;
    }
    if (table.columns.empty()) {
      table.columns.resize(lies_under(cells, row, above) ? cells.width(above.value_or(row))
                                                         : cells.width(row));
      table.headings = above ? headings_in(cells, *above, table.columns.size()) : table.headings;
    }
    append_row(cells, row, table);
  }
  if (table.columns.empty()) {
    const std::string last = above ? fmt::format(", or no line is all numbers: line {} is {}",
                                                 cells.line(*above), quote(cells.whole(*above)))
                                   : "";
    throw InvalidInput(fmt::format("the table is empty{}; expected lines of numbers", last));
  }
  return table;
}

}  // namespace unscatter::formats
