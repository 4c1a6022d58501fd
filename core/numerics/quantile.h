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

}  // namespace unscatter
