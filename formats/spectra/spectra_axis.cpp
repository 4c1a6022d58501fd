#include "formats/spectra/spectra_axis.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/base/text.h"

namespace unscatter::formats {
namespace {

/// A sentence that begins with a number, in a table whose cells are only separated by spaces.
bool is_prose(const Delimited& table, const Row& row) {
  const auto is_word = [](std::string_view cell) {
    return cell.size() > 3 && std::isalpha(static_cast<unsigned char>(cell[0])) != 0;
  };
  return table.delimiter_name() == "spaces" && std::ranges::count_if(row.cells, is_word) > 1;
}

}  // namespace

std::vector<std::string> words_of(std::string_view heading) {
  std::string letters = lower_case(heading);
  std::ranges::replace_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  const std::vector<std::string_view> words = split(letters, " ");
  return {words.begin(), words.end()};
}

bool names_wavelengths(const std::string& heading) {
  const std::string text = lower_case(heading);
  const std::vector<std::string> words = words_of(text);
  const auto is_name = [](const std::string& word) {
    return (word.starts_with("wave") && !word.starts_with("wavenum")) ||
           word.starts_with("wellenl") || word == "lambda" || word == "nm" || word == "wl" ||
           word == "um" || word.starts_with("micron");
  };
  return std::ranges::any_of(words, is_name) || text == "w" ||
         text.find("µm") != std::string::npos || text.find("μm") != std::string::npos ||
         text.find("λ") != std::string::npos;
}

std::optional<double> labelled_number(const Delimited& table, const Row& row, std::size_t column) {
  if (column >= row.cells.size()) {
    return std::nullopt;
  }
  const std::string_view cell = row.cells[column];
  const std::size_t first = cell.find_first_of("0123456789");
  const std::size_t end = cell.find_last_of("0123456789") + 1;
  constexpr std::size_t kLongestLabel = 4;
  if (first > kLongestLabel || cell.size() - end > kLongestLabel + 1) {
    return std::nullopt;
  }
  const std::optional<double> plain = table.number(row, column);
  return plain ? plain : table.number({.cells = {cell.substr(first, end - first)}}, 0);
}

int plausibility(const std::vector<double>& numbers, bool is_named) {
  const bool ordered =
      std::ranges::is_sorted(numbers) || std::ranges::is_sorted(numbers, std::greater());
  if (numbers.size() < 2 || (!ordered && !is_named)) {
    return 0;
  }
  const auto [least, most] = std::ranges::minmax(numbers);
  if (least >= 100 && most <= 30'000 && least < most) {
    return 2;
  }
  const bool whole = std::ranges::all_of(numbers, [](double x) { return x == std::floor(x); });
  return least >= 0.1 && most <= 30 && least < most && !whole ? 1 : 0;
}

Candidate as_column(const Delimited& table, std::size_t column) {
  Candidate found{.column = column};
  for (const Row& row : table.rows()) {
    const std::optional<double> number = table.number(row, column);
    const std::optional<double> labelled =
        number || found.data.empty() ? number : labelled_number(table, row, column);
    if (labelled && std::isfinite(*labelled) &&
        (!found.data.empty() || (row.cells.size() > 1 && !is_prose(table, row)))) {
      found.wavelengths.push_back(*labelled);
      found.data.push_back(&row);
    } else if (found.data.empty()) {
      found.headings = found.headings.empty() ? Rows{&row} : Rows{&row, found.headings[0]};
    }
  }
  const bool named = std::ranges::any_of(found.headings, [&](const Row* row) {
    return row->cells.size() > 1 && names_wavelengths(row->text(column));
  });
  const int plausible = plausibility(found.wavelengths, named);
  found.score = plausible == 0 ? 0 : (2 * plausible) + (named ? 1 : 0);
  return found;
}

Candidate as_row(const Delimited& table, std::size_t index) {
  const Row& row = table.rows()[index];
  Candidate found{.headings = {&row}};
  while (found.column < std::min(row.cells.size(), kMostColumns) &&
         !labelled_number(table, row, found.column)) {
    ++found.column;
  }
  for (std::size_t column = found.column;
       const std::optional<double> number = labelled_number(table, row, column); ++column) {
    found.wavelengths.push_back(*number);
  }
  found.score = found.wavelengths.size() > 2 ? 2 * plausibility(found.wavelengths, false) : 0;
  for (std::size_t i = index + 1; found.score > 0 && i < table.rows().size(); ++i) {
    // A footer is short. A spectrum whose cells are all text is kept, to be flagged.
    const Row& below = table.rows()[i];
    if ((below.cells.size() > found.column + 1 || table.number(below, found.column)) &&
        below.cells != row.cells) {
      found.data.push_back(&below);
    }
  }
  found.score = found.data.empty() ? 0 : found.score;
  return found;
}

}  // namespace unscatter::formats
