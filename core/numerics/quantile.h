#pragma once

#include <algorithm>
#include <vector>

namespace unscatter {

/// The value that has this share of the others below it. `values` has at least one, and no NaN.
template <class Value>
Value quantile(std::vector<Value> values, double share) {
  const auto rank = static_cast<std::size_t>(share * static_cast<double>(values.size()));
  const auto place = values.begin() + std::min(rank, values.size() - 1);
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace unscatter
