#pragma once

#include <algorithm>
#include <limits>
#include <vector>

namespace unscatter {

/// The value that has `rank` others below it. `values` has more than that, and no NaN.
template <class Value>
Value order_statistic(std::vector<Value> values, std::size_t rank) {
  std::ranges::nth_element(values, values.begin() + rank);
  return values[rank];
}

/// The value that has this share of the others below it, or NaN if there is none.
template <class Value>
Value quantile(std::vector<Value> values, double share) {
  if (values.empty()) {
    return std::numeric_limits<Value>::quiet_NaN();
  }
  const auto rank = static_cast<std::size_t>(share * static_cast<double>(values.size()));
  const std::size_t last = values.size() - 1;
  return order_statistic(std::move(values), std::min(rank, last));
}

struct Quartiles {
  double lower = std::numeric_limits<double>::quiet_NaN();
  double median = lower;
  double upper = lower;
};

/// Interpolated between neighbouring ranks, as NumPy does by default. `values` has no NaN.
template <class Value>
Quartiles quartiles(std::vector<Value> values) {
  const auto at = [&](std::size_t quarters) {
    const std::size_t rank = quarters * (values.size() - 1);
    const auto below = values.begin() + (rank / 4);
    std::ranges::nth_element(values, below);
    const double low = *below;
    const double high = rank % 4 == 0 ? low : *std::min_element(below + 1, values.end());
    return low + ((high - low) * static_cast<double>(rank % 4) / 4);
  };
  return values.empty() ? Quartiles() : Quartiles{.lower = at(1), .median = at(2), .upper = at(3)};
}

}  // namespace unscatter
