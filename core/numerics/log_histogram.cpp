#include "core/numerics/log_histogram.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace unscatter {
namespace {

constexpr double kSmallest = 1e-9;
constexpr double kBinsPerEFold = 200;
constexpr int kBins = 7000;

}  // namespace

LogHistogram::LogHistogram() : bins_(kBins) {}

void LogHistogram::add(double value) {
  if (std::isnan(value)) {
    return;
  }
  const double position = kBinsPerEFold * std::log(std::max(value, kSmallest) / kSmallest);
  ++bins_[std::lround(std::min(position, kBins - 1.0))];
  ++count_;
}

void LogHistogram::add(const LogHistogram& other) {
  for (int bin = 0; bin < kBins; ++bin) {
    bins_[bin] += other.bins_[bin];
  }
  count_ += other.count_;
}

double LogHistogram::percentile(double fraction) const {
  const double rank = std::max(1.0, fraction * static_cast<double>(count_));
  std::uint64_t seen = 0;
  for (int bin = 0; bin < kBins; ++bin) {
    seen += bins_[bin];
    if (static_cast<double>(seen) >= rank) {
      return bin == 0 ? 0 : kSmallest * std::exp(bin / kBinsPerEFold);
    }
  }
  return std::numeric_limits<double>::quiet_NaN();
}

}  // namespace unscatter
