// Tables of text as spreadsheets and instruments write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace unscatter::formats {

/// A table whose delimiter and decimal mark were worked out from its text. It views that text.
class Delimited {
 public:
  struct Row {
    int line;
    std::vector<std::string_view> cells;  ///< Trimmed, and still in any quotes.
    std::size_t written = 0;  ///< Their number with the empty ones at the end, which are dropped.

    /// Without its quotes. Empty past the row's end.
    [[nodiscard]] std::string text(std::size_t column) const;
  };

  explicit Delimited(std::string_view text);

  /// Without those that are blank.
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] std::string_view delimiter_name() const;
  [[nodiscard]] bool has_decimal_commas() const { return decimal_mark_ == ','; }

  /// Takes the table's decimal mark, grouped thousands, a typographic minus and a trailing %.
  [[nodiscard]] std::optional<double> number(const Row& row, std::size_t column) const;

 private:
  char delimiter_ = ',';
  char decimal_mark_ = '.';
  std::vector<Row> rows_;
};

/// A user's text as a CSV cell that a spreadsheet will not take for a formula.
std::string csv_text(std::string_view text);

}  // namespace unscatter::formats
