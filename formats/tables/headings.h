// What the lines above a block say of its columns.
#pragma once

#include <span>

#include "formats/tables/blocks.h"

namespace unscatter::formats {

struct Heading {
  std::string name;
  std::string all;  ///< With any group or unit, in small letters.
};

/// For each column. Several rows may head them, such as groups over names over units.
std::vector<Heading> headings_of(const Cells& cells, const Block& block, const AxisColumn& axis);

/// A row's cells by the columns of a table of this width. Empty if they cannot be matched.
std::vector<std::string> aligned_cells(const Cells& cells, std::size_t row, std::size_t width);

/// The value of the nearest line above the block that is like "KEY = VALUE" or "KEY: VALUE".
std::string detail_of(const Cells& cells, const Block& block,
                      std::initializer_list<std::string_view> keys);

/// What a detail or a title says that all values are, in small letters.
std::string stated_quantity(const Cells& cells, const Block& block);

/// The column that a flag names by its heading, or by its number from 1. Throws InvalidInput.
std::size_t column_named(std::span<const Heading> headings, std::string_view flag,
                         std::string_view name);
/// The same for the axis, before there are blocks.
std::size_t axis_named(const Cells& cells, std::string_view flag, std::string_view name);

}  // namespace unscatter::formats
