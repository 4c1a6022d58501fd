#include "formats/spectra/keys.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <unordered_map>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/numerics/quantile.h"
#include "formats/spectra/spectra_file.h"

namespace unscatter::formats {
namespace {

/// Empty if there are too many for spectra, as there are where a key is really a measurement.
std::vector<Group> groups_by(const Cells& cells, const Block& block,
                             std::span<const std::size_t> keys) {
  const std::size_t most = std::min(block.rows.size() / 2, kMaxSpectra);
  std::unordered_map<std::string, std::size_t> places;
  std::vector<Group> groups;
  std::string name;
  for (std::size_t i = 0; i < block.rows.size() && groups.size() <= most; ++i) {
    name.clear();
    for (const std::size_t key : keys) {
      name.append(cells.cell(block.rows[i], key)) += '\n';
    }
    const std::size_t place = places.try_emplace(name, groups.size()).first->second;
    groups.resize(places.size());
    groups[place].push_back(i);
  }
  return groups.size() <= most ? std::move(groups) : std::vector<Group>{};
}

double span_of(const Block& block, const Group& group) {
  const auto [low, high] = std::ranges::minmax(group, {}, [&](auto i) { return block.axis[i]; });
  return block.axis[high] - block.axis[low];
}

/// Spectra lie over one another, as detectors and ranges of values do not. Numbers must also make
/// groups that are all wide, as noise does not, and fractions must make them of one size.
bool could_be_key(const Cells& cells, const Block& block, std::size_t column) {
  const std::vector<Group> groups = groups_by(cells, block, {{column}});
  std::vector<double> spans;
  std::vector<double> sizes;
  bool are_whole = true;
  for (const Group& group : groups) {
    spans.push_back(span_of(block, group));
    sizes.push_back(static_cast<double>(group.size()));
    are_whole =
        are_whole && std::fmod(cells.number(block.rows[group[0]], column).value_or(0), 1) == 0;
  }
  const auto [least, most] = std::ranges::minmax(block.axis);
  const double sum = std::reduce(spans.begin(), spans.end());
  const bool are_alike = quantile(spans, 0.1) > 0.4 * (most - least) &&
                         (are_whole || quantile(sizes, 0.2) > 0.7 * quantile(sizes, 0.8));
  return groups.size() > 1 && sum - (most - least) > 0.5 * (sum - quantile(spans, 1)) &&
         (are_alike || !cells.number(block.rows[0], column));
}

/// What the spectra would be like under some keys.
struct Grouping {
  std::size_t repeats = 0;  ///< Lines whose wavelength their spectrum has already.
  bool is_even = true;
  double mixing = 0;  ///< How often neighbours in wavelength differ in another column.
};

Grouping try_keys(const Cells& cells, const Block& block, std::span<const std::size_t> keys,
                  std::size_t other) {
  Grouping result;
  std::vector<Group> groups = groups_by(cells, block, keys);
  result.repeats = groups.empty() ? block.rows.size() : 0;
  for (Group& group : groups) {
    std::ranges::stable_sort(group, {}, [&](auto i) { return block.axis[i]; });
    std::vector<double> axis = {block.axis[group[0]]};
    for (std::size_t i = 1; i < group.size(); ++i) {
      if (block.axis[group[i]] == axis.back()) {
        ++result.repeats;
        continue;
      }
      axis.push_back(block.axis[group[i]]);
      const bool differ =
          cells.cell(block.rows[group[i]], other) != cells.cell(block.rows[group[i - 1]], other);
      result.mixing += differ ? 1.0 / static_cast<double>(block.rows.size()) : 0;
    }
    result.is_even =
        result.is_even && is_even(axis) && 3 * axis.size() * groups.size() > block.rows.size();
  }
  return result;
}

}  // namespace

bool is_even(std::span<const double> sorted) {
  std::vector<double> steps(sorted.size());
  std::adjacent_difference(sorted.begin(), sorted.end(), steps.begin());
  steps.erase(steps.begin());
  const double usual = quantile(steps, 0.5);
  const auto odd = std::ranges::count_if(
      steps, [&](double step) { return step > 1.5 * usual || 1.5 * step < usual; });
  return 10 * odd <= std::ssize(steps);
}

std::vector<std::size_t> find_keys(const Cells& cells, const Block& block,
                                   std::vector<std::size_t> candidates) {
  std::erase_if(candidates, [&](auto column) { return !could_be_key(cells, block, column); });
  std::vector<std::size_t> keys = candidates;
  for (const std::size_t column : std::views::reverse(candidates)) {
    std::vector<std::size_t> others = keys;
    std::erase(others, column);
    const Grouping with = try_keys(cells, block, keys, column);
    const Grouping without = try_keys(cells, block, others, column);
    // Without repeats, it is a key only if it sorts out spectra whose wavelengths interleave.
    const bool is_remark = without.mixing < 0.1 || (without.is_even && !with.is_even);
    if (without.repeats <= with.repeats + (block.rows.size() / 100) && is_remark) {
      keys = std::move(others);
    } else if (without.repeats == with.repeats && !with.is_even && without.mixing < 0.6) {
      throw InvalidInput(fmt::format(
          "column {0} could name spectra, or remark on lines of one; expected --key-column {0}, or "
          "--layout columns",
          column + 1));
    }
  }
  std::ranges::sort(keys);
  return keys;
}

std::vector<Group> spectra_by(const Cells& cells, const Block& block,
                              std::span<const std::size_t> keys) {
  std::vector<Group> spectra;
  for (Group& group : groups_by(cells, block, keys)) {
    const auto at = [&](std::size_t i) { return block.axis[group[std::min(i, group.size() - 1)]]; };
    const double back = std::copysign(span_of(block, group) / 2, at(0) - at(1));
    std::vector<std::ptrdiff_t> starts = {0};
    for (std::ptrdiff_t i = 1; i < std::ssize(group); ++i) {
      if ((at(i) - at(i - 1)) / back > 1) {
        starts.push_back(i);
      }
    }
    starts.push_back(std::ssize(group));
    // A mistyped wavelength leaves a short piece.
    const auto least = std::max<std::ptrdiff_t>(3, std::ssize(group) / (2 * std::ssize(starts)));
    if (std::ranges::adjacent_find(starts, [&](auto a, auto b) { return b - a < least; }) !=
        starts.end()) {
      starts = {0, starts.back()};
    }
    for (std::size_t i = 1; i < starts.size(); ++i) {
      spectra.emplace_back(group.begin() + starts[i - 1], group.begin() + starts[i]);
    }
    group = Group();
  }
  if (spectra.empty()) {
    throw InvalidInput(
        "the keys give nearly every line a name of its own; expected others for --key-column");
  }
  return spectra;
}

}  // namespace unscatter::formats
