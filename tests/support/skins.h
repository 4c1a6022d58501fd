#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "core/skin/model/model.h"

namespace unscatter::test {

/// 160 bands from 400 to 1000 nm.
inline std::vector<double> camera_wavelengths() {
  std::vector<double> wavelengths(160);
  for (int band = 0; band < 160; ++band) {
    wavelengths[band] = 400 + 600.0 * band / 159;
  }
  return wavelengths;
}

/// Seeded random numbers.
class Draw {
 public:
  explicit Draw(unsigned seed) : generator_(seed) {}

  double uniform(double low, double high) {
    return std::uniform_real_distribution(low, high)(generator_);
  }
  double log_uniform(double low, double high) {
    return std::exp(uniform(std::log(low), std::log(high)));
  }
  int below(int count) { return std::uniform_int_distribution(0, count - 1)(generator_); }
  double normal(double sd) { return sd * normal_(generator_); }

  /// Living skin with melanin in the given range.
  skin::Skin<double> skin(Interval melanin) {
    return {log_uniform(melanin.low, melanin.high), log_uniform(0.005, 0.06), uniform(0.2, 0.98),
            uniform(30, 70)};
  }

  /// Anywhere inside the default bounds.
  skin::Skin<double> any_skin() {
    return {log_uniform(0.05, 90), log_uniform(0.0003, 0.37), uniform(0, 1), log_uniform(12, 120)};
  }

 private:
  std::mt19937_64 generator_;
  std::normal_distribution<double> normal_;
};

inline double median(std::vector<double> values) {
  // A pixel that was not fitted counts as the worst.
  std::ranges::replace_if(values, [](double value) { return std::isnan(value); }, HUGE_VAL);
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace unscatter::test
