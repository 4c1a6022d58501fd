#include "formats/spectra/wavelength_axis.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/spectra/keys.h"
#include "formats/tables/headings.h"
#include "formats/tables/quantity.h"
#include "formats/text/axis_unit.h"

namespace unscatter::formats {
namespace {

/// How far from the left a column is looked for, besides the last, and how far down a row.
constexpr std::size_t kMostColumns = 64;
constexpr std::size_t kMostRows = 200;

std::optional<AxisUnit> unit_of(std::span<const double> numbers, std::string_view heading) {
  const auto [least, most] = std::ranges::minmax(numbers);
  std::vector<AxisUnit> units;
  const std::string text = lower_case(heading);
  for (const std::string_view word : split(text, " _()[]")) {
    if (const auto unit = unit_named(word); unit && names_wavelengths(heading)) {
      units.push_back(*unit);
    }
  }
  units.emplace_back();
  if (std::ranges::any_of(numbers, [](double x) { return x != std::floor(x); })) {
    units.push_back({.nanometres = 1e3});
  }
  const auto fits = std::ranges::find_if(units, [&, ends = std::array{least, most}](AxisUnit unit) {
    return std::ranges::all_of(
        ends, [&](double x) { return unit.to_nm(x) >= 100 && unit.to_nm(x) <= 30'000; });
  });
  return fits != units.end() && least < most ? std::optional(*fits) : std::nullopt;
}

/// They may start again for another spectrum, and step back now and then where detectors overlap.
bool is_ordered(std::span<const double> x, double direction) {
  const auto [least, most] = std::ranges::minmax(x);
  std::size_t turns = 0;
  for (std::size_t i = 1; i < x.size(); ++i) {
    const double back = direction * (x[i - 1] - x[i]);
    const bool restarts =
        back > (most - least) / 2 && i > 2 && i + 2 < x.size() && direction * (x[i + 1] - x[i]) > 0;
    turns += back > 0 && !restarts ? 1 : 0;
  }
  return turns <= x.size() / 20;
}

int rank_of(std::span<const double> numbers, AxisUnit unit) {
  std::set<double> distinct;
  for (auto each = numbers.begin(); each != numbers.end() && distinct.size() < 5000; ++each) {
    distinct.insert(unit.to_nm(*each));
  }
  const std::vector nm(distinct.begin(), distinct.end());
  const double span = nm.back() - nm.front();
  if (span < 40 || nm.back() < 400 || nm.front() > 1000) {
    return 0;
  }
  const bool is_serial = span + 1 == static_cast<double>(nm.size());
  return nm.size() > 6 && is_even(nm) && (!is_serial || (span >= 200 && nm.front() > 150)) ? 2 : 1;
}

/// Numbers under a label such as "subject" are likelier to be names.
Evidence discounted(Evidence evidence, const std::string& label) {
  const bool is_usual = names_wavelengths(label) || is_any_of(label, {"", "r", "x"}) ||
                        meaning_of(label).quantity < Quantity::kUnknown;
  evidence.rank = std::max(evidence.rank - (is_usual ? 0 : 1), 0);
  return evidence;
}

struct Candidate {
  Evidence evidence;
  std::size_t count;
  bool is_row;
  std::size_t place;
  std::pair<double, double> ends;
};

/// Keeps the blocks that are as surely spectra as the surest. The others are details.
std::optional<Candidate> judge_column(const Cells& cells, std::size_t column, bool is_stated,
                                      std::vector<Block>& blocks) {
  const AxisColumn axis = wavelength_column(column);
  blocks = blocks_along(cells, axis);
  const auto judge = [&](const Block& block) -> std::optional<Evidence> {
    const bool named = block.is_named || is_stated;
    if (!named && block.heading.starts_with("pixel") && counts_up(block.axis)) {
      return std::nullopt;
    }
    const auto evidence = evidence_for(block.axis, named ? "wavelength " + block.heading : "");
    return evidence && block.width > 1 ? std::optional(discounted(*evidence, block.label))
                                       : std::nullopt;
  };
  const auto merit = [](Evidence evidence, std::size_t rows) {
    return std::tuple(rows > 4, evidence, rows);
  };
  std::optional<Candidate> best;
  for (const Block& block : blocks) {
    if (const auto evidence = judge(block);
        evidence &&
        (!best || merit(*evidence, block.rows.size()) > merit(best->evidence, best->count))) {
      best = {*evidence, block.rows.size(), false, column, {block.axis.front(), block.axis.back()}};
    }
  }
  std::erase_if(blocks, [&](const Block& block) {
    const std::optional<Evidence> own = judge(block);
    return !own || !best || own->is_nanometres != best->evidence.is_nanometres ||
           (own->rank == 0 && best->evidence.rank > 0) ||
           ((!block.is_named || block.rows.size() < 8) && 4 * block.rows.size() < best->count);
  });
  return best;
}

std::vector<Candidate> candidates_in(const Cells& cells, SpectraLayout layout) {
  std::vector<Candidate> found;
  std::set<std::size_t> columns;
  for (std::size_t row = 0, alike = 0; row < cells.rows(); ++row) {
    const std::size_t width = cells.written(row);
    for (std::size_t column = columns.size(); column < std::min(width, kMostColumns); ++column) {
      columns.insert(column);
    }
    // A row of wavelengths heads its table, or nearly.
    alike = row > 0 && width == cells.written(row - 1) && cells.number(row - 1, width - 1)
                ? alike + 1
                : 0;
    if (row < kMostRows && alike < 5 &&
        (layout == SpectraLayout::kUnknown || layout == SpectraLayout::kRows)) {
      for (const AxisRow& axis : axes_in_row(cells, row)) {
        found.push_back({axis.evidence,
                         axis.numbers.size(),
                         true,
                         row,
                         {axis.numbers.front(), axis.numbers.back()}});
      }
    }
  }
  // Each costs a look at every heading, and where there are thousands they follow the wavelengths.
  if (cells.rows() > 0 && cells.written(cells.rows() / 2) > 2000) {
    columns.erase(columns.lower_bound(8), columns.end());
  }
  columns.insert(cells.rows() > 0 ? cells.written(cells.rows() / 2) - 1 : 0);
  for (const std::size_t column :
       layout == SpectraLayout::kRows ? std::set<std::size_t>{} : columns) {
    std::vector<Block> blocks;
    if (const std::optional<Candidate> candidate = judge_column(cells, column, false, blocks)) {
      found.push_back(*candidate);
    }
  }
  return found;
}

/// How a column and a row are compared, since either could be the other's names.
auto strength(const Candidate& each) {
  const auto [is_named, is_nanometres, rank] = each.evidence;
  const bool convinces = rank > 0 && (is_nanometres || is_named || rank == 2);
  return std::tuple(convinces, is_named, convinces ? rank : 0, !convinces && is_nanometres);
}

/// The best of each direction meets the other's. Of columns that are alike, the longest serves.
Candidate best_of(const std::vector<Candidate>& all) {
  const auto best_in = [&](bool is_row) {
    return std::ranges::max(all, {}, [&](const Candidate& each) {
      return std::tuple(each.is_row == is_row, each.evidence,
                        each.evidence.is_nanometres && !each.is_row ? each.count : 0);
    });
  };
  return std::ranges::max(best_in(false), best_in(true), {}, strength);
}

/// Another that could as well be the wavelengths.
std::optional<Candidate> rival_of(const Candidate& best, const std::vector<Candidate>& all,
                                  const Cells& cells) {
  for (const Candidate& other : all) {
    // Axes with values between them each serve their own spectra.
    const bool is_beside = (other.place + 1 == best.place || best.place + 1 == other.place) &&
                           other.ends != best.ends && best.evidence.is_nanometres;
    if (other.is_row != best.is_row ? strength(other) == strength(best)
                                    : is_beside && other.evidence == best.evidence) {
      return other;
    }
  }
  // Poor evidence does not outweigh a long column that lacks only order.
  const bool is_poor = !best.evidence.is_named && (!std::get<0>(strength(best)) ||
                                                   (!best.is_row && 4 * best.count < cells.rows()));
  for (std::size_t column = 0; is_poor && column < kMostColumns; ++column) {
    std::vector<Block> blocks;
    if (const auto other = judge_column(cells, column, true, blocks);
        other && other->evidence.is_nanometres && other->evidence.rank > 0 &&
        other->count >= std::max<std::size_t>(best.count, 5) &&
        (best.is_row || column != best.place)) {
      return other;
    }
  }
  return std::nullopt;
}

Candidate the_one_candidate(const Cells& cells, SpectraLayout layout) {
  const std::vector<Candidate> all = candidates_in(cells, layout);
  if (all.empty()) {
    throw InvalidInput(
        "found no spectrum; expected a column or a row of rising or falling wavelengths, in nm or "
        "micrometres, with numbers beside it. --wavelength-column names one that is in no order");
  }
  const Candidate best = best_of(all);
  const auto place_of = [&](const Candidate& each) {
    return fmt::format("{} {} ({:g} to {:g})", each.is_row ? "line" : "column",
                       each.is_row ? cells.line(each.place) : each.place + 1, each.ends.first,
                       each.ends.second);
  };
  if (const std::optional<Candidate> rival = rival_of(best, all, cells)) {
    const bool is_across = rival->is_row != best.is_row && layout == SpectraLayout::kUnknown;
    throw InvalidInput(fmt::format("both {} and {} could be the wavelengths; expected {}",
                                   place_of(best), place_of(*rival),
                                   is_across ? "--layout columns or --layout rows"
                                             : "--wavelength-column or --wavelength-line"));
  }
  return best;
}

}  // namespace

bool names_wavelengths(std::string_view heading) {
  const std::string text = lower_case(heading);
  const auto is_name = [](const std::string& word) {
    return is_any_of(word, {"wave*", "wellenl*", "longueur", "lambda", "wl", "wvl", "nm", "um",
                            "micron*", "nanomet*"});
  };
  // A radiance is per nanometre.
  return !is_any_of(text, {"*/nm*", "*nm-1*", "*nm^*", "*/um*", "*/µm*", "*fwhm*", "*width*"}) &&
         (std::ranges::any_of(words_of(text), is_name) ||
          is_any_of(text, {"w", "cm-1", "*µm*", "*μm*", "*λ*"}));
}

AxisColumn wavelength_column(std::size_t column) {
  // "450 nm" heads the values at one wavelength.
  const auto names_all = [](std::string_view heading) {
    return names_wavelengths(heading) && std::ranges::count_if(heading, is_digit) < 3;
  };
  return {.column = column, .is_named_by = names_all, .least = 1e-8};
}

std::optional<Evidence> evidence_for(std::span<const double> numbers, std::string_view heading) {
  const bool is_named = names_wavelengths(heading);
  const auto unit = numbers.size() < 2 ? std::nullopt : unit_of(numbers, heading);
  if (!unit || (!is_named && !is_ordered(numbers, 1) && !is_ordered(numbers, -1))) {
    return std::nullopt;
  }
  return Evidence{is_named, unit->to_nm(500) == 500, rank_of(numbers, *unit)};
}

std::vector<double> in_nanometres(std::vector<double> numbers, std::string_view heading) {
  const AxisUnit unit = unit_of(numbers, heading).value_or(AxisUnit{});
  std::ranges::transform(numbers, numbers.begin(), [&](double x) { return unit.to_nm(x); });
  return numbers;
}

std::vector<AxisRow> axes_in_row(const Cells& cells, std::size_t row, bool is_stated) {
  std::map<std::string, AxisRow> by_label;
  std::string heading = is_stated ? "wavelength" : "";
  for (std::size_t column = 0; column < cells.written(row) && by_label.size() < 1000; ++column) {
    if (const auto number = labelled_number(cells, row, column)) {
      AxisRow& axis = by_label[number->label];
      if (axis.columns.empty()) {
        const bool says_so = names_wavelengths(cells.cell(row, column));
        axis = {.label = number->label, .heading = says_so ? cells.text(row, column) : heading};
      }
      axis.columns.push_back(column);
      axis.numbers.push_back(number->value);
    } else if (names_wavelengths(cells.cell(row, column))) {
      heading = cells.text(row, column);
    }
  }
  std::vector<AxisRow> axes;
  for (auto& [label, axis] : by_label) {
    // A name in the corner may belong to the column, so it does not excuse disorder.
    if (axis.numbers.size() > 2 &&
        (is_stated || is_ordered(axis.numbers, 1) || is_ordered(axis.numbers, -1))) {
      if (const std::optional<Evidence> evidence = evidence_for(axis.numbers, axis.heading)) {
        axis.evidence = discounted(*evidence, label);
        axes.push_back(std::move(axis));
      }
    }
  }
  // Beside a spectrum, a few labels such as T100, T200 and T300 are other measurements.
  std::size_t longest = 0;
  for (const AxisRow& axis : axes) {
    longest = std::max(longest, axis.columns.size());
  }
  std::erase_if(axes, [&](const AxisRow& axis) { return 2 * axis.columns.size() < longest; });
  return axes;
}

WavelengthAxis find_wavelengths(const Cells& cells, const SpectraHints& hints) {
  WavelengthAxis axis{.is_row = hints.wavelength_line.has_value()};
  if (hints.wavelength_line) {
    while (axis.place + 1 < cells.rows() && cells.line(axis.place) < *hints.wavelength_line) {
      ++axis.place;
    }
  } else if (!hints.wavelength_column.empty()) {
    axis.place = axis_named(cells, "--wavelength-column", hints.wavelength_column);
  } else {
    const Candidate found = the_one_candidate(cells, hints.layout);
    axis = {.is_row = found.is_row, .place = found.place};
  }
  if (axis.is_row
          ? cells.rows() == 0 ||
                cells.line(axis.place) != hints.wavelength_line.value_or(cells.line(axis.place)) ||
                axes_in_row(cells, axis.place, true).empty()
          : !judge_column(cells, axis.place, !hints.wavelength_column.empty(), axis.blocks)) {
    throw InvalidInput(fmt::format(
        "that {} holds no wavelengths; expected numbers from 100 to 30,000 nm, or micrometres",
        axis.is_row ? "line" : "column"));
  }
  return axis;
}

}  // namespace unscatter::formats
