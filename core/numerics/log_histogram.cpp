#include "core/numerics/log_histogram.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace unscatter {
namespace {

constexpr double kSmallest = 1e-9;
constexpr double kBinsPerEFold = 200;
constexpr int kZero = 7000;  ///< The bin of zero, which has as many on either side.
constexpr int kBins = (2 * kZero) + 1;

}  // namespace

LogHistogram::LogHistogram() : bins_(kBins) {}

void LogHistogram::add(double value) {
  if (std::isnan(value)) {
    return;
  }
  const double position =
      kBinsPerEFold * std::log(std::max(std::abs(value), kSmallest) / kSmallest);
  ++bins_[kZero + std::lround(std::copysign(std::min(position, double{kZero}), value))];
  ++count_;
  least_ = std::min(least_, value);
  greatest_ = std::max(greatest_, value);
}

void LogHistogram::add(const LogHistogram& other) {
  for (int bin = 0; bin < kBins; ++bin) {
    bins_[bin] += other.bins_[bin];
  }
  count_ += other.count_;
  least_ = std::min(least_, other.least_);
  greatest_ = std::max(greatest_, other.greatest_);
}

double LogHistogram::percentile(double fraction) const {
  const double rank = std::max(1.0, fraction * static_cast<double>(count_));
  std::uint64_t seen = 0;
  for (int bin = 0; bin < kBins; ++bin) {
    seen += bins_[bin];
    if (static_cast<double>(seen) >= rank) {
      const double position = bin - kZero;
      const double size =
          bin == kZero ? 0 : kSmallest * std::exp(std::abs(position) / kBinsPerEFold);
      // A bin's middle may lie past a bound that all the values are on.
      return std::clamp(std::copysign(size, position), least_, greatest_);
    }
  }
  return std::numeric_limits<double>::quiet_NaN();
}

}  // namespace unscatter
