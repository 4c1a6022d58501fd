#include "formats/droplets/diagram_file.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "core/droplets/mie/sphere.h"
#include "core/droplets/mie/theory.h"
#include "formats/kinds/file_kind.h"
#include "formats/tables/headings.h"
#include "formats/tables/quantity.h"

namespace unscatter::formats {
namespace {

constexpr Interval kDegrees{.low = 0, .high = 180};

bool names_angles(std::string_view heading) {
  return is_any_of(lower_case(heading), {"*angle*", "*theta*", "phi", "*θ*", "*winkel*", "deg*",
                                         "*(deg*", "*_deg*", "°", "*(°)*", "*[°]*"});
}

bool names_weights(const Heading& heading) {
  return matches("*sensor*weight*", heading.all);
}

AxisColumn angle_column(std::size_t column) {
  return {.column = column, .is_named_by = names_angles, .least = 0};
}

Block longest_block(const Cells& cells, std::size_t column) {
  std::vector<Block> blocks = blocks_along(cells, angle_column(column));
  const auto longest =
      std::ranges::max_element(blocks, {}, [](const Block& each) { return each.rows.size(); });
  return longest == blocks.end() ? Block{} : std::move(*longest);
}

/// The first that is headed so. Or else the first of all, unless it only numbers the rows.
std::size_t find_angles(const Cells& cells) {
  for (std::size_t column = 0; column < 8; ++column) {
    if (const Block block = longest_block(cells, column);
        block.is_named &&
        (!matches("*rad*", block.heading) || !longest_block(cells, column + 1).is_named)) {
      return column;
    }
  }
  const std::vector<double> first = longest_block(cells, 0).axis;
  const std::vector<double> second = longest_block(cells, 1).axis;
  if (counts_up(first) && !second.empty() &&
      std::ranges::all_of(second, [](double x) { return kDegrees.contains(x); }) &&
      (std::ranges::is_sorted(second) || std::ranges::is_sorted(second, std::greater())) &&
      second.front() != second.back()) {
    throw InvalidInput("both column 1 and column 2 could be the angles; expected --angle-column");
  }
  return 0;
}

double required_number(const Cells& cells, std::size_t row, std::size_t column,
                       std::string_view what, Interval allowed) {
  const std::optional<double> value = cells.number(row, column);
  if (!value || !allowed.contains(*value)) {
    throw InvalidInput(fmt::format(
        "line {}, column {}: {} is {}; expected a number from {:g} to {:g}", cells.line(row),
        column + 1, what, quote(cells.text(row, column)), allowed.low, allowed.high));
  }
  return *value;
}

/// A fringe pattern that lacks a line still fits, so no line may be lost unnoticed.
void check_lines(const Cells& cells, const Block& block, std::size_t axis, const Heading& heading) {
  for (std::size_t row = 0; row < cells.rows(); ++row) {
    const std::string_view angle = cells.cell(row, axis);
    const bool is_used = std::ranges::binary_search(block.rows, row);
    const bool is_heading = row + 1 == block.rows[0] && cells.number(row, axis);
    if (is_used && cells.written(row) < block.width) {
      throw InvalidInput(fmt::format("line {} has {} cells; expected {}. Is the file cut short?",
                                     cells.line(row), cells.written(row), block.width));
    }
    const bool is_inside = row > block.rows.front() && row < block.rows.back();
    if (is_used || (!is_heading && !cells.is_comment(row) && cells.number(row, block.width - 1) &&
                    (is_inside || (!angle.empty() && is_digit(angle[0]))))) {
      required_number(cells, row, axis, "the angle", kDegrees);
      if (!is_used) {
        throw InvalidInput(fmt::format(
            "line {} is in a second block of numbers; expected one, or --lines", cells.line(row)));
      }
    }
  }
  if (3 * std::set(block.axis.begin(), block.axis.end()).size() <= 2 * block.axis.size()) {
    throw InvalidInput(
        "the angles are repeated, as if diagrams stood one below another; expected a column for "
        "each");
  }
  const auto [low, high] = std::ranges::minmax(std::span(block.axis).subspan(1));
  if (heading.all.empty() && std::max(low - block.axis[0], block.axis[0] - high) > high - low) {
    throw InvalidInput(
        fmt::format("line {}: the angle {:g} is far from the others; if the line is a heading, "
                    "expected a name in its first cell",
                    cells.line(block.rows[0]), block.axis[0]));
  }
  if (!is_any_of(heading.all, {"*deg*", "*°*"}) && std::max(high, block.axis[0]) < 3.2) {
    throw InvalidInput(
        fmt::format("the angles end at {:g}, as radians would; expected degrees. If they are, "
                    "head their column scattering_angle_deg",
                    std::max(high, block.axis[0])));
  }
}

void read_column(const Cells& cells, const Block& block, std::size_t column, const Heading& heading,
                 DiagramFile& file) {
  constexpr Interval kFloats{.low = -1e38, .high = 1e38};
  const Meaning meaning = meaning_of(heading.all);
  // A word that could be a name counts only after a diagram that it could belong to.
  const bool is_sure =
      !meaning.is_doubtful || (meaning.quantity != Quantity::kOther && !file.names.empty());
  if (names_angles(heading.all)) {
    const auto is_same = [&](std::size_t row, double angle) {
      return cells.number(row, column) == angle;
    };
    if (!matches("*rad*", heading.all) && !std::ranges::equal(block.rows, block.axis, is_same)) {
      throw InvalidInput(fmt::format(
          "column {} holds other angles; expected the same for all diagrams", column + 1));
    }
  } else if (meaning.quantity >= Quantity::kSpread && is_sure) {
    file.notes.push_back(
        fmt::format("{} is {}, and is left out", quote(heading.name), describe(meaning.quantity)));
  } else if (names_weights(heading)) {
    if (!file.sensor_weights.empty()) {
      throw InvalidInput("two columns are named sensor_weight; expected one");
    }
    for (const std::size_t row : block.rows) {
      file.sensor_weights.push_back(
          required_number(cells, row, column, "sensor_weight", {.low = 0, .high = 1e30}));
    }
  } else {
    file.names.push_back(heading.name.empty() ? std::to_string(file.names.size()) : heading.name);
    for (const std::size_t row : block.rows) {
      const bool is_missing =
          !cells.is_word(row, column) && std::isnan(cells.number(row, column).value_or(NAN));
      file.intensities.push_back(is_missing ? NAN
                                            : static_cast<float>(required_number(
                                                  cells, row, column, "the intensity", kFloats)));
    }
  }
}

}  // namespace

DiagramFile parse_diagrams(std::string_view text, const DiagramHints& hints) {
  const Cells cells(text, hints.cells);
  const std::size_t axis = hints.angle_column.empty()
                               ? find_angles(cells)
                               : axis_named(cells, "--angle-column", hints.angle_column);
  Block block = longest_block(cells, axis);
  if (block.rows.size() < droplets::kLeastAngles || block.rows.size() > droplets::kMaxAngles) {
    throw InvalidInput(fmt::format(
        "there are {} rows of numbers; expected {} to {}, each with a scattering angle in "
        "degrees and then a value for each diagram",
        block.rows.size(), droplets::kLeastAngles, droplets::kMaxAngles));
  }
  // A last diagram may be headed, and empty.
  if (block.rows[0] > 0) {
    block.width = std::max(block.width,
                           std::min(cells.width(block.rows[0] - 1), cells.written(block.rows[0])));
  }
  const std::vector<Heading> headings = headings_of(cells, block, angle_column(axis));
  check_lines(cells, block, axis, headings[axis]);

  DiagramFile file{.angles_deg = block.axis};
  for (std::size_t column = 0; column < block.width; ++column) {
    // Before the angles, whole numbers only number the lines.
    const auto is_label = [&](std::size_t row) {
      return cells.is_word(row, column) ||
             (column < axis && std::fmod(cells.number(row, column).value_or(0), 1) == 0);
    };
    if (column != axis && !std::ranges::all_of(block.rows, is_label)) {
      read_column(cells, block, column, headings[column], file);
    }
  }
  if (file.names.empty()) {
    throw InvalidInput("there is no diagram; expected a column for each, after the angles");
  }
  return file;
}

DiagramFile read_diagrams(const Path& path, const DiagramHints& hints) {
  expect_kind(path, {FileKind::kTable});
  const std::string text = read_text(path, kMaxTableBytes);
  return in_context(path.string(), [&] { return parse_diagrams(text, hints); });
}

}  // namespace unscatter::formats
