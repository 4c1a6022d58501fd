#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace unscatter {

/// Percentiles of any number of values in constant memory, to within 0.25% for sizes
/// from 1e-9 to 1e6.
class LogHistogram {
 public:
  LogHistogram();

  /// Ignores NaN.
  void add(double value);
  void add(const LogHistogram& other);

  [[nodiscard]] std::uint64_t count() const { return count_; }

  /// The least value that `fraction` of all values do not exceed. NaN while empty.
  [[nodiscard]] double percentile(double fraction) const;
  [[nodiscard]] double median() const { return percentile(0.5); }

 private:
  std::vector<std::uint64_t> bins_;
  std::uint64_t count_ = 0;
  double least_ = HUGE_VAL;
  double greatest_ = -HUGE_VAL;
};

}  // namespace unscatter
