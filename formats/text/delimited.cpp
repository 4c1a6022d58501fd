#include "formats/text/delimited.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"

namespace unscatter::formats {
namespace {

/// In the order that breaks ties. A space stands for any run of blanks.
constexpr std::string_view kDelimiters = "\t;,| ";

std::vector<std::string_view> cells_of(std::string_view line, char delimiter) {
  std::vector<std::string_view> cells;
  bool quoted = false;
  for (std::size_t start = 0, i = 0; i <= line.size(); ++i) {
    const char letter = i < line.size() ? line[i] : delimiter;
    // A quote opens only at a cell's start, so that inches do not swallow the row.
    if (letter == '"' &&
        (quoted || (i > 0 && line[i - 1] == '"') || trim(line.substr(start, i - start)).empty())) {
      quoted = !quoted;
    }
    if (i == line.size() ||
        (!quoted && (letter == delimiter || (delimiter == ' ' && letter == '\t')))) {
      const std::string_view cell = trim(line.substr(start, i - start));
      if (delimiter != ' ' || !cell.empty()) {
        cells.push_back(cell);
      }
      start = i + 1;
    }
  }
  return cells;
}

std::string_view without_quotes(std::string_view cell) {
  return cell.size() >= 2 && cell.front() == '"' && cell.back() == '"'
             ? trim(cell.substr(1, cell.size() - 2))
             : cell;
}

/// Removes marks that stand between a digit and exactly three more.
void drop_grouping(std::string& text, std::string_view mark) {
  const auto is_digit = [&](std::size_t at) {
    return at < text.size() && text[at] >= '0' && text[at] <= '9';
  };
  for (std::size_t at = 0; (at = text.find(mark, at + 1)) != std::string::npos;) {
    const std::size_t next = at + mark.size();
    if (is_digit(at - 1) && text[0] != '0' && is_digit(next) && is_digit(next + 1) &&
        is_digit(next + 2) && !is_digit(next + 3)) {
      text.erase(at, mark.size());
    }
  }
}

std::optional<double> number_in(std::string_view cell, char decimal_mark) {
  constexpr std::size_t kLongest = 64;
  cell = without_quotes(cell);
  if (cell.empty() || cell.size() > kLongest) {
    return std::nullopt;
  }
  if (const std::optional<double> plain = decimal_mark == '.' ? parse_number(cell) : std::nullopt) {
    return plain;
  }
  std::string text(cell.substr(0, cell.size() - (cell.ends_with('%') ? 1 : 0)));
  if (constexpr std::string_view kMinus = "−"; text.starts_with(kMinus)) {
    text.replace(0, kMinus.size(), "-");
  }
  for (const std::string_view mark : {decimal_mark == '.' ? "," : ".", "'", "\u00A0", "\u202F"}) {
    drop_grouping(text, mark);
  }
  std::ranges::replace(text, decimal_mark, '.');
  return parse_number(text);
}

/// How much the lines look like rows of numbers under this delimiter.
double likeness(const std::vector<std::string_view>& lines, char delimiter) {
  constexpr std::size_t kSample = 200;
  double score = 0;
  for (std::size_t i = 0; i < lines.size(); i += 1 + (lines.size() / kSample)) {
    std::vector<std::string_view> cells = cells_of(lines[i], delimiter);
    std::erase(cells, "");
    const auto numbers = std::ranges::count_if(
        cells, [](std::string_view cell) { return number_in(cell, '.') || number_in(cell, ','); });
    score += numbers >= 2 && 2 * numbers >= std::ssize(cells)
                 ? static_cast<double>(numbers) / static_cast<double>(cells.size())
                 : 0;
  }
  // Spaces also split names and prose, which must not tip the balance.
  return delimiter == ' ' ? score - 0.75 : score;
}

/// The last mark in a number is its decimal one, unless it groups thousands, which is rarer.
char decimal_mark_of(const std::vector<Delimited::Row>& rows) {
  std::int64_t commas_ahead = 0;
  for (const Delimited::Row& row : rows) {
    for (const std::string_view cell : row.cells) {
      if (const std::size_t at = cell.find_last_of(".,");
          at != std::string_view::npos && number_in(cell, cell[at])) {
        commas_ahead += cell[at] == ',' ? 1 : -1;
      }
    }
  }
  return commas_ahead > 0 ? ',' : '.';
}

}  // namespace

std::string Delimited::Row::text(std::size_t column) const {
  std::string result(column < cells.size() ? without_quotes(cells[column]) : "");
  for (std::size_t at = 0; (at = result.find(R"("")", at)) != std::string::npos; ++at) {
    result.erase(at, 1);
  }
  std::erase_if(result, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; });
  return result;
}

Delimited::Delimited(std::string_view text) {
  std::vector<std::string_view> lines;
  std::vector<int> numbers;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (!trim(line).empty()) {
      lines.push_back(line);
      numbers.push_back(number);
    }
  }
  delimiter_ =
      std::ranges::max(kDelimiters, {}, [&](char delimiter) { return likeness(lines, delimiter); });
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::vector<std::string_view> cells = cells_of(lines[i], delimiter_);
    const std::size_t written = cells.size();
    while (!cells.empty() && (cells.back().empty() || cells.back() == R"("")")) {
      cells.pop_back();
    }
    if (!cells.empty()) {
      rows_.push_back({.line = numbers[i], .cells = std::move(cells), .written = written});
    }
  }
  decimal_mark_ = decimal_mark_of(rows_);
}

std::string_view Delimited::delimiter_name() const {
  constexpr std::array<std::string_view, kDelimiters.size()> kNames = {"tab", "semicolon", "comma",
                                                                       "bar", "spaces"};
  return kNames[kDelimiters.find(delimiter_)];
}

std::optional<double> Delimited::number(const Row& row, std::size_t column) const {
  return column < row.cells.size() ? number_in(row.cells[column], decimal_mark_) : std::nullopt;
}

std::string csv_text(std::string_view text) {
  std::string cell = "\"";
  if (const std::string_view seen = trim(text);
      !seen.empty() && std::string_view("=+-@").find(seen[0]) != std::string_view::npos) {
    cell += '\'';
  }
  for (const char letter : text) {
    cell.append(letter == '"' ? 2 : 1, letter);
  }
  return cell + '"';
}

}  // namespace unscatter::formats
