#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/spectra/keys.h"
#include "formats/spectra/sheet.h"

namespace unscatter::formats {
namespace {

/// Spectra down the columns of one block: side by side, or one below another and named by keys.
class ColumnReader {
 public:
  ColumnReader(Sheet& sheet, const Block& block, std::size_t axis, std::vector<Heading>& headings,
               std::string& stated)
      : sheet_(&sheet), cells_(&sheet.cells()), block_(&block), axis_(axis), roles_(block.width) {
    sheet.claim(block.width, block.rows.size());
    // A block without headings of its own is under those of the one before.
    if (auto own = headings_of(*cells_, block, wavelength_column(axis));
        own.size() != headings.size() || !own.back().all.empty()) {
      headings = std::move(own);
    }
    headings_ = headings;
    if (std::string own = stated_quantity(*cells_, block); !own.empty()) {
      stated = std::move(own);
    }
    for (const Heading& heading : headings) {
      const Meaning own = meaning_of(joined(heading.all, block.label));
      meanings_.push_back(own.quantity == Quantity::kUnknown && !own.is_percent && !stated.empty()
                              ? meaning_of(stated)
                              : own);
    }
  }

  void read(bool is_one_of_several) {
    check_cells();
    const Columns values =
        columns_named(headings_, "--value-column", sheet_->hints().value_columns);
    for (std::size_t column = 0; column < roles_.size(); ++column) {
      const Role own = role_of(column);
      const Role otherwise = own == Role::kValue && !values.empty() ? Role::kOther : own;
      roles_[column] = std::ranges::count(values, column) > 0 ? Role::kValue : otherwise;
    }
    const Columns keys = keys_of_block();
    const std::vector<Group> groups = spectra_by(*cells_, *block_, keys);
    if (!keys.empty() && values.empty()) {
      choose_values(groups);
    }
    sheet_->file().layout = keys.empty() ? SpectraLayout::kColumns : SpectraLayout::kLong;
    sheet_->describe(roles_, headings_);
    for (const Group& group : groups) {
      const std::string key = sheet_->name_in(block_->rows[group[0]], keys);
      add_series(group, is_one_of_several && keys.empty() ? title() : key);
    }
    for (const std::size_t row : block_->rows) {
      sheet_->use(row);
    }
    if (!headings_.back().name.empty() && block_->rows[0] > 0) {
      sheet_->use(block_->rows[0] - 1);
    }
  }

 private:
  /// Refuses tables whose cells cannot be matched with their columns.
  void check_cells() const {
    // JCAMP-DX can pack several values into a line, and scale them.
    if ((matches("*++*", detail_of(*cells_, *block_, {"xydata"})) && block_->width > 2) ||
        parse_number(detail_of(*cells_, *block_, {"yfactor"})).value_or(1) != 1) {
      throw InvalidInput(
          "this JCAMP-DX is packed or scaled; expected plain XYPOINTS, or an export as CSV");
    }
    bool has_point = false;
    for (const std::size_t row : block_->rows) {
      has_point = has_point || cells_->whole(row).find_first_of(".\"") != std::string_view::npos;
      if (const std::size_t width = cells_->written(row);
          cells_->delimiter_name() == "spaces" && width < block_->width && width > axis_ + 1) {
        throw InvalidInput(fmt::format(
            "line {} has {} values, and spaces do not show which are missing; expected {}, "
            "with NaN for a gap",
            cells_->line(row), width, block_->width));
      }
    }
    if (cells_->delimiter_name() == "comma" && !has_point && block_->is_named &&
        block_->label.empty() && cells_->written(block_->rows[0] - 1) < block_->width) {
      throw InvalidInput(fmt::format(
          "line {} has more cells than the heading, as if commas marked both decimals and cells; "
          "expected semicolons between cells, or decimal points",
          cells_->line(block_->rows[0])));
    }
  }

  [[nodiscard]] Role role_of(std::size_t column) const {
    std::vector<double> numbers;
    std::size_t words = 0;
    for (const std::size_t row : block_->rows) {
      if (const std::optional<double> number = cells_->number(row, column);
          number && std::isfinite(*number)) {
        numbers.push_back(*number);
      } else {
        words += cells_->is_word(row, column) ? 1 : 0;
      }
    }
    const Heading& heading = headings_[column];
    if (column == axis_ || is_another_axis(numbers, heading.all)) {
      return Role::kWavelength;
    }
    if (words > numbers.size() ||
        (4 * numbers.size() < block_->rows.size() && heading.name.empty() && numbers.size() < 10)) {
      return words > 0 ? Role::kLabel : Role::kBlank;
    }
    // Whole numbers only number or label the lines if they count up, or come first in order.
    const bool are_whole =
        std::ranges::all_of(numbers, [](double x) { return x == std::floor(x); });
    const bool comes_first =
        column < axis_ && (heading.name.empty() || std::ranges::is_sorted(numbers));
    const bool labels = are_whole && (comes_first || (numbers.size() > 3 && counts_up(numbers)));
    return labels && meanings_[column].quantity >= Quantity::kUnknown ? Role::kLabel : Role::kValue;
  }

  [[nodiscard]] bool is_another_axis(const std::vector<double>& numbers,
                                     std::string_view heading) const {
    if (numbers.size() < 2) {
      return false;
    }
    const auto near = [](double a, double b) { return std::abs(a / b - 1) < 0.1; };
    const bool is_near =
        near(numbers.front(), block_->axis.front()) && near(numbers.back(), block_->axis.back());
    const auto evidence =
        is_near || names_wavelengths(heading) ? evidence_for(numbers, heading) : std::nullopt;
    return evidence && (evidence->is_nanometres || evidence->rank == 2 || numbers == block_->axis);
  }

  Columns keys_of_block() {
    constexpr std::size_t kMostCandidates = 32;
    const SpectraHints& hints = sheet_->hints();
    Columns keys = columns_named(headings_, "--key-column", hints.key_columns);
    if (keys.empty() && hints.layout != SpectraLayout::kColumns) {
      keys = with_role(Role::kLabel);
      if (hints.value_columns.empty()) {
        std::ranges::copy_if(with_role(Role::kValue), std::back_inserter(keys), [&](auto column) {
          return meanings_[column].quantity >= Quantity::kUnknown;
        });
      }
      const Columns values = with_role(Role::kValue);
      std::erase(keys, values.size() == 1 ? values[0] : axis_);
      keys.resize(std::min(keys.size(), kMostCandidates));
      keys = find_keys(*cells_, *block_, keys);
    }
    for (const std::size_t key : keys) {
      roles_[key] = key == axis_ ? Role::kWavelength : Role::kKey;
    }
    return keys;
  }

  /// Where keys name the spectra, further columns are other measurements unless they say otherwise.
  void choose_values(const std::vector<Group>& groups) {
    const auto doubt = [&](std::size_t column) {
      const bool is_constant = std::ranges::all_of(groups, [&](const Group& group) {
        return std::ranges::all_of(group, [&](std::size_t i) {
          return cells_->cell(block_->rows[i], column) ==
                 cells_->cell(block_->rows[group[0]], column);
        });
      });
      return std::tuple(
          meanings_[column].quantity, is_constant,
          !is_any_of(headings_[column].all, {"value*", "mean*", "average", "median", "r", "y"}));
    };
    Columns best = with_role(Role::kValue);
    if (best.size() > 1) {
      const auto least = std::ranges::min(best | std::views::transform(doubt));
      std::erase_if(best, [&](std::size_t column) { return doubt(column) != least; });
      std::ranges::replace(roles_, Role::kValue, Role::kOther);
      std::string list;
      for (const std::size_t column : best) {
        roles_[column] = Role::kValue;
        list += list.size() < 200
                    ? fmt::format(" column {} ({}),", column + 1, quote(headings_[column].name))
                    : "";
      }
      if (best.size() > 1 && std::get<Quantity>(least) >= Quantity::kUnknown) {
        throw InvalidInput(fmt::format(
            "the values could be in{} and no heading says reflectance; expected --value-column",
            list));
      }
      sheet_->file().notes.add(
          fmt::format("the values are in{} and other columns are left out", list));
    }
  }

  [[nodiscard]] Columns with_role(Role role) const {
    Columns columns;
    std::ranges::copy_if(std::views::iota(std::size_t{0}, roles_.size()),
                         std::back_inserter(columns),
                         [&](std::size_t column) { return roles_[column] == role; });
    return columns;
  }

  /// Of one of several blocks: a detail that names it, a label that it keeps, or the line above.
  [[nodiscard]] std::string title() const {
    std::string name =
        detail_of(*cells_, *block_, {"title", "name", "sample*", "subject", "site", "id"});
    Columns labels = with_role(Role::kLabel);
    std::erase_if(labels, [&](std::size_t column) {
      return cells_->cell(block_->rows.front(), column) !=
             cells_->cell(block_->rows.back(), column);
    });
    name = name.empty() ? sheet_->name_in(block_->rows[0], labels) : name;
    for (std::size_t row = block_->rows[0]; name.empty() && row-- > block_->first_above;) {
      name = cells_->width(row) == 1 ? cells_->text(row, 0) : "";
    }
    return std::string(trim(std::string_view(name).substr(name.starts_with('#') ? 1 : 0)));
  }

  /// Each column of values is on the nearest wavelengths to its left, or to its right where they
  /// end the line.
  void add_series(const Group& group, const std::string& key) {
    const Columns axes = with_role(Role::kWavelength);
    const Columns values = with_role(Role::kValue);
    const Columns labels = with_role(Role::kLabel);
    std::vector<std::size_t> rows;
    Wavelengths wavelengths;
    for (std::size_t last = SIZE_MAX; const std::size_t column : values) {
      const std::size_t axis = axes.back() > values.back() && values[0] < axes[0]
                                   ? *std::ranges::upper_bound(axes, column)
                                   : *(std::upper_bound(axes.begin() + 1, axes.end(), column) - 1);
      if (std::exchange(last, axis) != axis) {
        std::vector<double> numbers;
        rows.clear();
        for (const std::size_t i : group) {
          if (const auto number = labelled_number(*cells_, block_->rows[i], axis)) {
            rows.push_back(block_->rows[i]);
            numbers.push_back(number->value);
          }
        }
        wavelengths = rows.empty() ? nullptr : sheet_->wavelengths(numbers, headings_[axis].all);
      }
      if (rows.empty()) {
        continue;
      }
      const Heading& heading = headings_[column];
      Series& series = sheet_->add(wavelengths);
      series.spectrum.name = key.empty() || values.size() > 1 ? joined(key, heading.name) : key;
      // A label may be what says that they are absorbances.
      const bool is_labelled = std::ranges::any_of(labels, [&](std::size_t label) {
        return lower_case(cells_->cell(rows[0], label)) == "absorbance";
      });
      series.meaning = meaning_of(meanings_[column], is_labelled ? "absorbance" : key);
      series.meaning.is_percent |= cells_->cell(rows[0], column).ends_with('%');
      series.spectrum.values.reserve(rows.size());
      for (const std::size_t row : rows) {
        series.spectrum.values.push_back(cells_->number(row, column).value_or(NAN));
      }
    }
  }

  Sheet* sheet_;
  const Cells* cells_;
  const Block* block_;
  std::size_t axis_;
  std::vector<Role> roles_;
  std::span<const Heading> headings_;
  std::vector<Meaning> meanings_;
};

}  // namespace

void read_columns(Sheet& sheet, const WavelengthAxis& axis) {
  std::vector<Heading> headings;
  std::string stated;  // What a line of details says that the values are.
  for (const Block& block : axis.blocks) {
    ColumnReader(sheet, block, axis.place, headings, stated).read(axis.blocks.size() > 1);
  }
}

}  // namespace unscatter::formats
