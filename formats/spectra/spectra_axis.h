// Which of a table's columns or rows could be its wavelengths.
#pragma once

#include "formats/text/delimited.h"

namespace unscatter::formats {

using Row = Delimited::Row;
using Rows = std::vector<const Row*>;

/// How far from the left a column of wavelengths is looked for, and how far down a row of them.
inline constexpr std::size_t kMostColumns = 12;
inline constexpr std::size_t kMostRows = 200;

/// A column or a row that may hold the wavelengths.
struct Candidate {
  int score = 0;           ///< Twice the plausibility, and one more under a heading that says so.
  std::size_t column = 0;  ///< Of a row, the first with a wavelength.
  std::vector<double> wavelengths;
  Rows headings;  ///< Of a column, the two rows above it, the nearest first. Of a row, itself.
  Rows data;
};

Candidate as_column(const Delimited& table, std::size_t column);
Candidate as_row(const Delimited& table, std::size_t index);

/// The runs of letters in a heading, in small letters.
std::vector<std::string> words_of(std::string_view heading);

bool names_wavelengths(const std::string& heading);

/// A number that may carry a label, as in "400 nm" or "R400".
std::optional<double> labelled_number(const Delimited& table, const Row& row, std::size_t column);

/// How surely numbers are wavelengths: 2 for nanometres, 1 for micrometres, which a reflectance
/// could pass for, and 0 for neither.
int plausibility(const std::vector<double>& numbers, bool is_named);

}  // namespace unscatter::formats
