#include "formats/spectra/sheet.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"

namespace unscatter::formats {

Columns columns_named(std::span<const Heading> headings, std::string_view flag,
                      const std::vector<std::string>& names) {
  Columns columns;
  for (const std::string& name : names) {
    columns.push_back(column_named(headings, flag, name));
  }
  return columns;
}

std::string Sheet::name_in(std::size_t row, const Columns& columns) const {
  constexpr std::size_t kLongest = 1000;
  std::string name;
  for (auto column = columns.begin(); column != columns.end() && name.size() < kLongest; ++column) {
    name = joined(name, cells_->text(row, *column));
  }
  return name;
}

Wavelengths Sheet::wavelengths(const std::vector<double>& numbers, std::string_view heading) const {
  auto nm = std::make_shared<const std::vector<double>>(in_nanometres(numbers, heading));
  if (series_.empty() && nm->front() != numbers.front()) {
    file_->notes.add(fmt::format("the wavelength {:g} is taken as {:g} nm, and the others likewise",
                                 numbers.front(), nm->front()));
  }
  const bool is_as_before = !series_.empty() && *series_.back().wavelengths_nm == *nm;
  return is_as_before ? series_.back().wavelengths_nm : nm;
}

void Sheet::describe(const std::vector<Role>& roles, std::span<const Heading> headings) const {
  constexpr std::array kNames = {"empty", "wavelengths", "values",
                                 "key",   "label",       "another measurement"};
  for (auto first = roles.begin(), end = first; series_.empty() && end != roles.end();
       first = end) {
    end = std::find_if(first, roles.end(), [&](Role role) { return role != *first; });
    const std::size_t from = first - roles.begin();
    const std::string name =
        headings[from].name.empty() ? "" : fmt::format(" ({})", quote(headings[from].name));
    const std::string to = end - first == 1 ? "" : fmt::format(" to {}", end - roles.begin());
    file_->roles.add(fmt::format("column{} {}{}{}: {}", to.empty() ? "" : "s", from + 1, name, to,
                                 kNames[static_cast<std::size_t>(*first)]));
  }
}

void Sheet::claim(std::size_t series, std::size_t values_in_each) {
  values_ += series * values_in_each;
  check_size(series_.size() + series, values_, cells_->bytes());
}

Series& Sheet::add(Wavelengths wavelengths) {
  check_size(series_.size() + 1, values_, cells_->bytes());
  return series_.emplace_back(Series{.wavelengths_nm = std::move(wavelengths)});
}

std::deque<Series> Sheet::finish() && {
  const Cells& cells = *cells_;
  for (std::size_t first = 0, end = 0; first < cells.rows(); first = end + 1) {
    bool has_numbers = false;
    for (end = first; end < cells.rows() && !used_[end]; ++end) {
      const std::size_t width = cells.width(end);
      has_numbers |=
          width > 1 && cells.number(end, width - 1) && (first > 0 || cells.number(end, 0));
    }
    if (end > first) {
      const std::string lines =
          end == first + 1 ? fmt::format("line {}", cells.line(first))
                           : fmt::format("lines {} to {}", cells.line(first), cells.line(end - 1));
      file_->left_out.add(
          fmt::format("{}, from {}: details or remarks", lines, quote(cells.whole(first))));
      if (has_numbers) {
        file_->notes.add(
            fmt::format("the numbers in {} belong to no spectrum, and are left out", lines));
      }
    }
  }
  return std::move(series_);
}

void check_size(std::size_t spectra, std::size_t values, std::size_t text_bytes) {
  constexpr std::size_t kMostValues = 64'000'000;
  if (spectra > kMaxSpectra) {
    throw InvalidInput(fmt::format("there are too many spectra; expected at most {}", kMaxSpectra));
  }
  if (const std::size_t most = std::min(kMostValues, 1'000'000 + (text_bytes / 2)); values > most) {
    throw InvalidInput(
        fmt::format("with their gaps, the spectra have {} values or more; expected at most {}. Are "
                    "the lines ragged, or has each spectrum its own wavelengths?",
                    values, most));
  }
}

}  // namespace unscatter::formats
