#include "formats/droplets/diagram_file.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "core/droplets/mie/sphere.h"
#include "core/droplets/mie/theory.h"
#include "formats/text/delimited.h"

namespace unscatter::formats {
namespace {

using TableRow = Delimited::Row;

/// "Sensor weight" and "sensor_weight" are one name.
std::string plain_name(const TableRow& row, std::size_t column) {
  std::string name = lower_case(row.text(column));
  std::erase_if(name, [](char letter) {
    return letter == ' ' || letter == '_' || letter == '-' || letter == '.' || letter == '#';
  });
  return name;
}

bool names_angles(const std::string& name) {
  return matches("*angle*", name) || matches("theta*", name) || matches("θ*", name);
}

bool names_weights(const std::string& name) {
  return name == "sensorweight" || name == "sensorweights";
}

class DiagramTable {
 public:
  explicit DiagramTable(std::string_view text) : table_(text) {
    std::vector<const TableRow*> above;
    for (const TableRow& row : table_.rows()) {
      const bool is_comment = row.cells.front().starts_with('#');
      if (rows_.empty() && (is_comment || !is_numbers(row) || counts_columns(row))) {
        above.push_back(&row);
      } else if (!is_comment) {
        rows_.push_back(&row);
        columns_ = std::max(columns_, row.cells.size());
      }
    }
    if (rows_.size() < droplets::kLeastAngles || rows_.size() > droplets::kMaxAngles) {
      throw InvalidInput(
          fmt::format("there are {} rows of numbers; expected {} to {}, each with a scattering "
                      "angle in degrees "
                      "and then a value for each diagram",
                      rows_.size(), droplets::kLeastAngles, droplets::kMaxAngles));
    }
    find_heading(above);
    check_nothing_is_lost(above);
  }

  [[nodiscard]] DiagramFile read() const {
    DiagramFile file;
    for (const TableRow* row : rows_) {
      if (row->written < columns_) {
        throw InvalidInput(fmt::format("line {} has {} cells; expected {}. Is the file cut short?",
                                       row->line, row->written, columns_));
      }
      file.angles_deg.push_back(
          required_number(*row, angle_column_, "the angle", {.low = 0, .high = 180}));
    }
    check_unit(file.angles_deg);
    check_first(file.angles_deg);
    for (std::size_t column = angle_column_ + 1; column < columns_; ++column) {
      if (heading_ != nullptr && names_weights(plain_name(*heading_, column))) {
        read_weights(column, file);
      } else {
        read_diagram(column, file);
      }
    }
    if (file.names.empty()) {
      throw InvalidInput("there is no diagram; expected a column for each, after the angles");
    }
    return file;
  }

 private:
  /// Diagrams may be headed by numbers, but the angles are not.
  [[nodiscard]] bool is_numbers(const TableRow& row) const {
    return row.cells.size() > 1 && table_.number(row, 0).has_value();
  }

  /// As pandas heads a table that has no names.
  static bool counts_columns(const TableRow& row) {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      if (row.cells[column] != std::to_string(column)) {
        return false;
      }
    }
    return true;
  }

  /// A first row whose angle is mistyped would pass for a heading.
  void check_nothing_is_lost(const std::vector<const TableRow*>& above) const {
    for (const TableRow* row : above) {
      const std::string first = row->text(0);
      if (!first.empty() && std::isdigit(static_cast<unsigned char>(first[0])) != 0 &&
          row->cells.size() >= columns_ && table_.number(*row, columns_ - 1) &&
          !counts_columns(*row)) {
        std::ignore = required_number(*row, 0, "the angle", {.low = 0, .high = 180});
      }
    }
  }

  /// Titles and units may stand around it.
  void find_heading(const std::vector<const TableRow*>& above) {
    const auto rank = [&](const TableRow* row) {
      bool has_weights = false;
      for (std::size_t column = 0; column < row->cells.size(); ++column) {
        has_weights = has_weights || names_weights(plain_name(*row, column));
      }
      const bool is_named = names_angles(plain_name(*row, 0)) || names_angles(plain_name(*row, 1));
      return std::tuple(row->cells.size() >= columns_, has_weights, is_named);
    };
    const auto best = std::ranges::max_element(above, {}, rank);
    if (best != above.end() && ((*best)->cells.size() >= columns_ || std::get<1>(rank(*best)))) {
      heading_ = *best;
      columns_ = std::max(columns_, std::min(heading_->cells.size(), rows_.front()->written));
    }
    // pandas and R put row numbers first.
    if (heading_ != nullptr && !names_angles(plain_name(*heading_, 0)) &&
        names_angles(plain_name(*heading_, 1))) {
      angle_column_ = 1;
    }
  }

  void check_first(std::span<const double> angles) const {
    const auto [low, high] = std::ranges::minmax(angles.subspan(1));
    if (heading_ == nullptr && std::max(low - angles[0], angles[0] - high) > high - low) {
      throw InvalidInput(
          fmt::format("line {}: the angle {:g} is far from the others; if the line is a heading, "
                      "expected a name in its first cell",
                      rows_.front()->line, angles[0]));
    }
  }

  void check_unit(const std::vector<double>& angles) const {
    const std::string name = heading_ == nullptr ? "" : plain_name(*heading_, angle_column_);
    const bool says_degrees = matches("*deg*", name) || matches("*°*", name);
    if (const double largest = std::ranges::max(angles); !says_degrees && largest < 3.2) {
      throw InvalidInput(
          fmt::format("the angles end at {:g}, as radians would; expected degrees. If they are, "
                      "head their column scattering_angle_deg",
                      largest));
    }
  }

  [[nodiscard]] double required_number(const TableRow& row, std::size_t column,
                                       std::string_view what, Interval allowed) const {
    const std::optional<double> value = table_.number(row, column);
    if (!value || !allowed.contains(*value)) {
      throw InvalidInput(
          fmt::format("line {}, column {}: {} is {}; expected a number from {:g} to {:g}", row.line,
                      column + 1, what, quote(row.text(column)), allowed.low, allowed.high));
    }
    return *value;
  }

  void read_weights(std::size_t column, DiagramFile& file) const {
    if (!file.sensor_weights.empty()) {
      throw InvalidInput("two columns are named sensor_weight; expected one");
    }
    for (const TableRow* row : rows_) {
      file.sensor_weights.push_back(
          required_number(*row, column, "sensor_weight", {.low = 0, .high = 1e30}));
    }
  }

  void read_diagram(std::size_t column, DiagramFile& file) const {
    constexpr auto kMissing =
        std::to_array<std::string_view>({"", "nan", "na", "n/a", "#n/a", "null"});
    constexpr Interval kFloats{.low = -1e38, .high = 1e38};
    const std::string name = heading_ == nullptr ? "" : heading_->text(column);
    file.names.push_back(name.empty() ? std::to_string(file.names.size()) : name);
    for (const TableRow* row : rows_) {
      std::optional<double> value = table_.number(*row, column);
      if (!value || !kFloats.contains(*value)) {
        const bool is_missing = std::ranges::count(kMissing, lower_case(row->text(column))) > 0;
        value = is_missing ? NAN : required_number(*row, column, "the intensity", kFloats);
      }
      file.intensities.push_back(static_cast<float>(*value));
    }
  }

  Delimited table_;
  std::vector<const TableRow*> rows_;
  std::size_t columns_ = 0;
  const TableRow* heading_ = nullptr;
  std::size_t angle_column_ = 0;
};

}  // namespace

DiagramFile parse_diagrams(std::string_view text) {
  return DiagramTable(text).read();
}

DiagramFile read_diagrams(const Path& path) {
  constexpr std::size_t kMaxBytes = 256 << 20;
  const std::string text = read_text(path, kMaxBytes);
  return in_context(path.string(), [&] { return parse_diagrams(text); });
}

}  // namespace unscatter::formats
