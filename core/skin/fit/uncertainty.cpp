#include "core/skin/fit/uncertainty.h"

namespace unscatter::skin {

Correlations correlations_of(const LinePlan& plan, const LineResult& result, int pixel) {
  const std::size_t count = plan.fit.fitted_parameters;
  Correlations found{.matrix = std::vector<float>(count * count, kNaN), .confounded = 0};
  if ((result.flags()[pixel] & kNotFitted & ~kUndetermined) != 0) {
    return found;
  }
  Symmetric<double, kMaxParameters> curvature{};
  for (int element = 0; element < result.layout().curvature_rows(); ++element) {
    curvature.lower[element] = result.curvature(element)[pixel];
  }
  std::array<bool, kMaxParameters> held{};
  std::vector<int> fitted;
  for (int i = 0; i < kMaxParameters; ++i) {
    held[i] = !plan.fit.parameters[i].fitted();
    if (!held[i]) {
      fitted.push_back(i);
    }
  }
  // Just above float's rounding of the sums. It caps the inflation at a few times its limit.
  constexpr double kRidge = 1e-6;
  const Cholesky<double, kMaxParameters> factors(curvature, held, kRidge);
  std::vector<std::array<double, kMaxParameters>> covariance(count);
  for (std::size_t i = 0; i < count; ++i) {
    covariance[i][fitted[i]] = 1;
    covariance[i] = factors.solve(covariance[i]);
  }

  const bool flagged = (result.flags()[pixel] & (kConfounded | kUndetermined)) != 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double variance = covariance[i][fitted[i]];
    // The worst passed the limit. Its partners in the trade may stay a little below.
    const bool inflated = variance * curvature(fitted[i], fitted[i]) > kLargestInflation / 10;
    found.confounded |= flagged && (inflated || !factors.determines(fitted[i])) ? 1U << i : 0;
    for (std::size_t j = 0; j < count; ++j) {
      found.matrix[(i * count) + j] = static_cast<float>(
          covariance[i][fitted[j]] / std::sqrt(variance * covariance[j][fitted[j]]));
    }
  }
  return found;
}

PartScatter::PartScatter(const LineResult& whole, std::size_t spectra)
    : whole_(whole), sums_(whole.layout().parameters * spectra) {}

void PartScatter::add(const LineResult& part) {
  // A parameter's row follows that of the one before.
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    if (const double difference = part.value(0)[i] - whole_.value(0)[i];
        std::isfinite(difference)) {
      sums_[i].squares += difference * difference;
      ++sums_[i].parts;
    }
  }
}

void PartScatter::widen_deviations() {
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    if (const double parts = sums_[i].parts; parts > 1) {
      float& sd = whole_.sd(0)[i];
      sd = static_cast<float>(std::sqrt(sd * sd + sums_[i].squares / (parts * (parts - 1))));
    }
  }
}

}  // namespace unscatter::skin
