#include "formats/tables/blocks.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "formats/tables/headings.h"

namespace unscatter::formats {
namespace {

constexpr std::size_t kMostBlocks = 1'000'000;

auto columns_of(const Cells& cells, std::size_t row) {
  return std::views::iota(std::size_t{0}, cells.written(row));
}

class BlockFinder {
 public:
  BlockFinder(const Cells& cells, const AxisColumn& axis) : cells_(&cells), axis_(axis) {}

  std::vector<Block> find() && {
    Block run;
    for (std::size_t row = 0; row < cells_->rows(); ++row) {
      auto number = labelled_number(*cells_, row, axis_.column);
      if (!number || number->label != run.label || cells_->is_comment(row)) {
        add(std::exchange(run, {}));
      }
      if (number && !cells_->is_comment(row) && (!run.rows.empty() || !is_prose(row))) {
        run.rows.push_back(row);
        run.axis.push_back(number->value);
        run.label = std::move(number->label);
      }
    }
    add(std::move(run));
    std::erase_if(blocks_, [](const Block& block) { return block.rows.size() < 2; });
    return std::move(blocks_);
  }

 private:
  /// True if the row has a number beside the axis that passes `test`.
  template <class Test>
  [[nodiscard]] bool has_number(std::size_t row, Test test) const {
    return std::ranges::any_of(columns_of(*cells_, row), [&](std::size_t column) {
      const std::optional<double> number = cells_->number(row, column);
      return column != axis_.column && number && test(*number);
    });
  }

  [[nodiscard]] bool is_text(std::size_t row) const {
    return cells_->is_comment(row) || !has_number(row, [](double) { return true; });
  }

  [[nodiscard]] bool is_whole(std::size_t row) const {
    return !has_number(row, [](double value) { return value != std::floor(value); });
  }

  /// Such as "2048 pixels", as against a line whose values are missing.
  [[nodiscard]] bool is_prose(std::size_t row) const {
    return is_text(row) &&
           (cells_->written(row) == 1 || cells_->is_word(row, 0) || cells_->is_word(row, 1));
  }

  /// Such as pandas' "0,1,2", or a detail whose numbers happen to stand over the table's.
  [[nodiscard]] bool starts_with_other_numbers(const Block& run) const {
    const std::vector<double>& x = run.axis;
    if (x.size() < 3) {
      return false;
    }
    const bool is_apart = cells_->line(run.rows[1]) > cells_->line(run.rows[0]) + 1 ||
                          (x[1] - x[0]) * (x[2] - x[1]) < 0 ||
                          std::abs(x[1] - x[0]) > 10 * std::abs(x[2] - x[1]);
    const bool numbers_columns = std::ranges::all_of(columns_of(*cells_, run.rows[0]), [&](auto i) {
      return cells_->cell(run.rows[0], i) == std::to_string(i);
    });
    return !run.is_named && (x[0] < axis_.least || numbers_columns ||
                             (is_apart && is_whole(run.rows[0]) && !is_whole(run.rows[1])));
  }

  void read_heading(Block& run) const {
    run.heading = axis_.column < run.width && run.rows[0] > run.first_above
                      ? headings_of(*cells_, run, axis_)[axis_.column].all
                      : "";
    run.is_named = axis_.is_named_by(run.label) || axis_.is_named_by(run.heading);
  }

  /// False if text lies between the two, and either heads the run or comes where the axis breaks.
  [[nodiscard]] bool continues(const Block& block, const Block& run) const {
    const auto repeats_heading = [&](std::size_t row) {
      const std::size_t top = block.rows[0];
      return std::ranges::any_of(
          std::views::iota(std::max(block.first_above + 2, top) - 2, top), [&](std::size_t above) {
            return cells_->cell(row, axis_.column) == cells_->cell(above, axis_.column) &&
                   cells_->cell(row, run.width - 1) == cells_->cell(above, run.width - 1);
          });
    };
    // A mistyped number on the axis still has digits.
    auto text = std::views::iota(run.first_above, std::size_t{run.rows[0]}) |
                std::views::filter([&](std::size_t row) {
                  return !repeats_heading(row) &&
                         (is_text(row) || cells_->width(row) != run.width ||
                          (cells_->is_word(row, axis_.column) &&
                           std::ranges::none_of(cells_->cell(row, axis_.column), is_digit)));
                });
    if (block.label != run.label || text.empty()) {
      return block.label == run.label;
    }
    // A line or two under another heading are details, unless they are in step with the run.
    const bool is_headed = cells_->width(text.back()) == run.width;
    if (block.rows.size() < 3 && !block.is_named) {
      return !is_headed && block.width == run.width && run.axis.size() > 1 &&
             !is_whole(block.rows[0]) &&
             std::abs((run.axis[0] - block.axis.back()) / (run.axis[1] - run.axis[0]) - 1) < 0.5;
    }
    if (is_headed && run.is_named) {
      return false;
    }
    const auto span = [](const Block& each) { return each.axis.back() - each.axis.front(); };
    const double longer = std::abs(span(block)) > std::abs(span(run)) ? span(block) : span(run);
    const double step = (run.axis.front() - block.axis.back()) / longer;
    const auto [few, many] = std::minmax({block.rows.size(), run.rows.size()});
    return step > -0.25 && step < (few < 3 ? 0.1 + (2.0 / static_cast<double>(many)) : 1);
  }

  void add(Block run) {
    while (!run.rows.empty() && is_prose(run.rows.back())) {
      run.rows.pop_back();
      run.axis.pop_back();
    }
    if (run.rows.empty()) {
      return;
    }
    run.first_above = blocks_.empty() ? 0 : blocks_.back().rows.back() + 1;
    for (const std::size_t row : run.rows) {
      run.width = std::max(run.width, cells_->width(row));
    }
    read_heading(run);
    if (starts_with_other_numbers(run)) {
      run.rows.erase(run.rows.begin());
      run.axis.erase(run.axis.begin());
      read_heading(run);
    }
    if (!blocks_.empty() && continues(blocks_.back(), run)) {
      Block& block = blocks_.back();
      block.rows.insert(block.rows.end(), run.rows.begin(), run.rows.end());
      block.axis.insert(block.axis.end(), run.axis.begin(), run.axis.end());
      block.width = std::max(block.width, run.width);
      return;
    }
    if (!blocks_.empty() && blocks_.back().rows.size() < 2) {
      run.first_above = blocks_.back().first_above;
      blocks_.pop_back();
    }
    check_within("the number of blocks", blocks_.size(), {.low = 0, .high = kMostBlocks});
    blocks_.push_back(std::move(run));
  }

  const Cells* cells_;
  AxisColumn axis_;
  std::vector<Block> blocks_;
};

}  // namespace

std::optional<LabelledNumber> labelled_number(const Cells& cells, std::size_t row,
                                              std::size_t column) {
  const std::string_view cell = cells.cell(row, column);
  if (const std::optional<double> plain = cells.number(cell)) {
    return std::isfinite(*plain) ? std::optional(LabelledNumber{.value = *plain}) : std::nullopt;
  }
  // MATLAB's names have no point, so 450.5 becomes x450_5.
  std::string text(cell);
  if (const std::size_t mark = text.rfind('_');
      text.starts_with('x') && mark == 4 && is_digit(text[1])) {
    text[mark] = cells.has_decimal_commas() ? ',' : '.';
  }
  const std::size_t end = text.find_last_of("0123456789") + 1;
  const std::size_t first =
      text.find_first_of("0123456789", text.find_last_not_of("0123456789.,", end - 1) + 1);
  const auto number = first < end ? cells.number(text.substr(first, end - first)) : std::nullopt;
  if (!number) {
    return std::nullopt;
  }
  const std::string around = fmt::format("{} {}", cell.substr(0, first), cell.substr(end));
  std::vector<std::string> words = words_of(around, /*with_digits=*/true);
  std::erase(words, "nm");
  return LabelledNumber{.value = *number, .label = fmt::format("{}", fmt::join(words, " "))};
}

std::vector<Block> blocks_along(const Cells& cells, const AxisColumn& axis) {
  return BlockFinder(cells, axis).find();
}

}  // namespace unscatter::formats
