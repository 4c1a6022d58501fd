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
  bool is_named = false;  ///< A heading says that the column is the axis.
};

/// Those of at least two lines, from the top.
std::vector<Block> blocks_along(const Cells& cells, const AxisColumn& axis);

/// True if each is one more than the last, as the numbers of rows are.
inline bool counts_up(const std::vector<double>& numbers) {
  return std::ranges::adjacent_find(numbers, [](double a, double b) { return b != a + 1; }) ==
         numbers.end();
}

struct Heading {
  std::string name;
  std::string all;  ///< With any group or unit, in small letters.
};

/// For each column. Up to two rows head them: names over units, or groups over names.
std::vector<Heading> headings_of(const Cells& cells, const Block& block, const AxisColumn& axis);

/// The value of the nearest line above the block that is like "KEY = VALUE" or "KEY: VALUE".
std::string detail_of(const Cells& cells, const Block& block,
                      std::initializer_list<std::string_view> keys);

/// The column that a flag names by its heading, or by its number from 1. Throws InvalidInput.
std::size_t column_named(const Cells& cells, std::string_view flag, std::string_view name);

}  // namespace unscatter::formats
