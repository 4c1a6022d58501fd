#pragma once

#include <cmath>
#include <string>
#include <vector>

#include <fmt/format.h>

namespace unscatter::cli {

/// Columns for a terminal: names on the left, and then figures. An empty column is left out.
class TextTable {
 public:
  TextTable(const std::vector<std::string>& names, const std::vector<std::string>& figures);

  void add(const std::vector<std::string>& cells);
  void print() const;

 private:
  std::size_t names_;
  std::vector<std::vector<std::string>> rows_;  ///< The headings come first.
};

/// Nothing for NaN.
inline std::string shown(double value, fmt::format_string<double&> format) {
  return std::isnan(value) ? "" : fmt::format(format, value);
}

}  // namespace unscatter::cli
