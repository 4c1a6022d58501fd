#include "cli/common/text_table.h"

#include "cli/common/console.h"
#include "core/base/text.h"

namespace unscatter::cli {

TextTable::TextTable(const std::vector<std::string>& names, const std::vector<std::string>& figures)
    : names_(names.size()), rows_{names} {
  rows_[0].insert(rows_[0].end(), figures.begin(), figures.end());
}

void TextTable::add(const std::vector<std::string>& cells) {
  constexpr std::size_t kWidest = 60;
  std::ranges::transform(
      cells, std::back_inserter(rows_.emplace_back()),
      [](const std::string& cell) { return shortened(printable(cell), kWidest); });
}

void TextTable::print() const {
  std::vector<std::size_t> widths(rows_[0].size());
  for (const std::vector<std::string>& row : std::span(rows_).subspan(1)) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max({widths[i], row[i].size(), row[i].empty() ? 0 : rows_[0][i].size()});
    }
  }
  for (const std::vector<std::string>& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (widths[i] > 0) {
        line += i < names_ ? fmt::format("{:<{}}  ", row[i], widths[i])
                           : fmt::format("{:>{}}  ", row[i], widths[i]);
      }
    }
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
  check_standard_output();
}

}  // namespace unscatter::cli
