// The second stage: which lines hold the numbers, and which head them.
#pragma once

#include <algorithm>
#include <vector>

#include "formats/tables/cells.h"

namespace unscatter::formats {

/// A number, and the letters that stand around it, as in "400 nm", "R400" or "reflectance_400".
struct LabelledNumber {
  double value;
  std::string label;  ///< In small letters, and without "nm".
};
std::optional<LabelledNumber> labelled_number(const Cells& cells, std::size_t row,
                                              std::size_t column);

/// The column that a table's lines are arranged along, such as its wavelengths or angles.
struct AxisColumn {
  std::size_t column;
  bool (*is_named_by)(std::string_view heading);
  double least;  ///< A smaller number at its top is a heading.
};

/// Lines that belong together. Remarks and repeated headings may lie among them.
struct Block {
  std::size_t first_above = 0;  ///< The rows from here to its own hold its details and headings.
  std::vector<std::uint32_t> rows;
  std::vector<double> axis;  ///< For each row.
  std::string label;         ///< Of the axis' numbers.
  std::size_t width = 0;
  std::string heading;    ///< Of the axis, in small letters.
  bool is_named = false;  ///< That says that the column is the axis.
};

/// Those of at least two lines, from the top.
std::vector<Block> blocks_along(const Cells& cells, const AxisColumn& axis);

/// True if each is one more than the last, as the numbers of rows are.
inline bool counts_up(const std::vector<double>& numbers) {
  return std::ranges::adjacent_find(numbers, [](double a, double b) { return b != a + 1; }) ==
         numbers.end();
}

}  // namespace unscatter::formats
