#include "formats/tables/headings.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"

namespace unscatter::formats {
namespace {

using Row = std::vector<std::string>;

/// From the top.
std::vector<Row> heading_rows(const Cells& cells, const Block& block, const AxisColumn& axis) {
  constexpr std::size_t kMostHeadingRows = 4;
  std::vector<Row> rows;
  bool under_levels = false;
  for (std::size_t row = block.rows[0];
       row-- > block.first_above && rows.size() < kMostHeadingRows;) {
    if (cells.whole(row).find_first_not_of("-=_+|,; \t") == std::string_view::npos) {
      continue;
    }
    Row own = aligned_cells(cells, row, block.width);
    if (own.empty()) {
      break;
    }
    // Some instruments write a sample's name over its own pair of columns, the axis first.
    const bool over_pairs = !rows.empty() && own.size() > 2 && rows[0][2] == rows[0][0] &&
                            own[1].empty() && !own[2].empty();
    const bool is_full = !own.back().empty() && (rows.empty() || under_levels);
    const bool is_title = cells.written(row) <= axis.column && !own[0].empty();
    if (!over_pairs && !is_full &&
        (is_title || (!own[axis.column].empty() && !axis.is_named_by(own[axis.column])))) {
      break;
    }
    // pandas writes the axis' name alone, under a row for each level of the columns' names.
    under_levels = under_levels || (rows.empty() && cells.width(row) == 1);
    rows.insert(rows.begin(), std::move(own));
  }
  return rows;
}

}  // namespace

Row aligned_cells(const Cells& cells, std::size_t row, std::size_t width) {
  constexpr std::size_t kLongest = 200;
  Row own;
  for (std::size_t column = 0; column < std::min(cells.written(row), width + 2); ++column) {
    own.push_back(cells.text(row, column).substr(0, kLongest));
  }
  // Among blanks, a heading of several words is set off by more of them, or by commas.
  if (own.size() != width && cells.delimiter_name() == "spaces") {
    std::string line = printable(cells.whole(row).substr(0, kLongest * width));
    for (std::size_t at = 0; (at = line.find("  ", at)) != std::string::npos;) {
      line[at++] = ',';
    }
    Row pieces;
    for (const std::string_view piece : split(line, ",;")) {
      pieces.insert(pieces.end(), trim(piece).empty() ? 0 : 1, std::string(trim(piece)));
    }
    own = pieces.size() == width ? pieces : own;
  }
  // R writes no heading over its row names.
  if (own.size() + 1 == width && row + 1 < cells.rows() && cells.written(row + 1) == width &&
      labelled_number(cells, row + 1, width - 1) &&
      (cells.whole(row + 1).starts_with('"') || cells.cell(row + 1, 0) == "1" ||
       cells.is_word(row + 1, 0))) {
    own.insert(own.begin(), own.size() > 1 ? 1 : 0, "");
  }
  const bool fits = own.size() == width || (own.size() > 1 && cells.width(row) <= width + 1);
  own.resize(fits ? width : 0);
  return own;
}

std::vector<Heading> headings_of(const Cells& cells, const Block& block, const AxisColumn& axis) {
  std::vector<Heading> headings(block.width);
  const std::vector<Row> rows =
      axis.column < block.width ? heading_rows(cells, block, axis) : std::vector<Row>();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool names_axis = axis.is_named_by(rows[i][axis.column]);
    const bool holds_units = i > 0 && names_axis && axis.is_named_by(rows[i - 1][axis.column]);
    // A group's name stands only over its first column.
    const bool holds_groups = i + 1 < rows.size() && !names_axis;
    std::string text;
    for (std::size_t column = 0; column < block.width; ++column) {
      text = holds_groups && rows[i][column].empty() ? text : rows[i][column];
      Heading& heading = headings[column];
      heading = {.name = joined(heading.name, holds_units ? "" : text),
                 .all = joined(heading.all, lower_case(text))};
    }
  }
  // A line that cannot be matched with the columns can still say what the only value is.
  if (const std::size_t top = block.rows[0]; rows.empty() && top > block.first_above &&
                                             block.width == 2 && cells.written(top - 1) > 2 &&
                                             axis.is_named_by(cells.cell(top - 1, 0))) {
    headings = {{.all = lower_case(cells.cell(top - 1, 0))},
                {.all = lower_case(cells.whole(top - 1))}};
  }
  return headings;
}

std::string detail_of(const Cells& cells, const Block& block,
                      std::initializer_list<std::string_view> keys) {
  for (std::size_t row = block.rows[0]; row-- > block.first_above;) {
    const std::string_view line = cells.whole(row).substr(0, 200);
    const std::size_t mark =
        line.find_first_of(line.find_first_of("=:") != std::string_view::npos ? "=:" : "\t;,");
    if (mark != std::string_view::npos &&
        is_any_of(fmt::format("{}", fmt::join(words_of(line.substr(0, mark)), "")), keys) &&
        (line[mark] == '=' || line[mark] == ':' || row + 1 < block.rows[0])) {
      return fmt::format("{}", fmt::join(split(printable(line.substr(mark + 1)), " ,;\""), " "));
    }
  }
  return "";
}

std::string stated_quantity(const Cells& cells, const Block& block) {
  std::string stated = lower_case(detail_of(cells, block, {"yunit*", "yaxis*", "datamode"}));
  for (std::size_t row = block.first_above; stated.empty() && row < block.rows[0]; ++row) {
    const std::vector<std::string> words = words_of(cells.whole(row).substr(0, 200));
    const auto some = words | std::views::take(5);
    stated = !words.empty() && std::ranges::count(some, "absorbance") == std::ssize(some) ? words[0]
                                                                                          : "";
  }
  return stated;
}

std::size_t column_named(std::span<const Heading> headings, std::string_view flag,
                         std::string_view name) {
  if (const std::optional<double> number = parse_number(name)) {
    return whole_number(flag, *number, {.low = 1, .high = static_cast<double>(headings.size())}) -
           1;
  }
  const auto found = std::ranges::find(headings, lower_case(name),
                                       [](const Heading& each) { return lower_case(each.name); });
  if (found == headings.end()) {
    throw InvalidInput(fmt::format("{} is {}; expected a column's heading, or its number from 1",
                                   flag, quote(name)));
  }
  return found - headings.begin();
}

std::size_t axis_named(const Cells& cells, std::string_view flag, std::string_view name) {
  if (const std::optional<double> number = parse_number(name)) {
    return whole_number(flag, *number, {.low = 1, .high = 1e8}) - 1;
  }
  // A detail may hold the same word, but has no numbers under it.
  for (std::size_t row = 0; row + 2 < cells.rows(); ++row) {
    const Row own = aligned_cells(cells, row, cells.written(row + 1));
    for (std::size_t column = 0; column < own.size(); ++column) {
      if (lower_case(own[column]) == lower_case(name) &&
          (labelled_number(cells, row + 1, column) || labelled_number(cells, row + 2, column))) {
        return column;
      }
    }
  }
  throw InvalidInput(
      fmt::format("{} is {}; expected the heading of a column of numbers, or its number from 1",
                  flag, quote(name)));
}

}  // namespace unscatter::formats
