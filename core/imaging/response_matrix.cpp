#include "core/imaging/response_matrix.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace unscatter {
namespace {

/// Samples are interpolated by cubics.
constexpr int kStencil = 4;

/// The most of its signal that any band gets from these wavelengths.
double largest_share(std::span<const BandResponse> bands, Interval range_nm) {
  double largest = 0;
  for (const BandResponse& band : bands) {
    double sum = 0;
    for (const auto [nm, share] : band.points()) {
      sum += range_nm.contains(nm) ? std::abs(share) : 0;
    }
    largest = std::max(largest, sum);
  }
  return largest;
}

/// Faint leaks may reach over all the model's range, and need only a few samples.
double step_from(double nm, std::span<const BandResponse> bands, const Resolution& resolution) {
  constexpr double kFaint = 0.003;
  constexpr std::size_t kMostLeakyBands = 64;
  double step = resolution(nm);
  while (bands.size() <= kMostLeakyBands && step < 60 &&
         largest_share(bands, {.low = nm - step, .high = nm + (3 * step)}) < kFaint) {
    step *= 2;
  }
  return step;
}

std::vector<double> sample_wavelengths(std::span<const BandResponse> bands,
                                       const Resolution& resolution) {
  Interval seen{.low = HUGE_VAL, .high = 0};
  for (const BandResponse& band : bands) {
    for (const BandResponse::Point& point : band.points()) {
      seen = {.low = std::min(seen.low, point.nm), .high = std::max(seen.high, point.nm)};
    }
  }
  std::vector<double> wavelengths = {seen.low};
  while (wavelengths.back() < seen.high || wavelengths.size() < kStencil) {
    wavelengths.push_back(wavelengths.back() + step_from(wavelengths.back(), bands, resolution));
  }
  // After long steps, squeezing them all would move the short ones off the peaks.
  const double excess = wavelengths.back() - seen.high;
  if (excess > resolution(seen.high) && wavelengths.size() > kStencil) {
    wavelengths.pop_back();
    if (wavelengths.back() + resolution(seen.high) > seen.high) {
      wavelengths.pop_back();
    }
    wavelengths.push_back(seen.high);
  }
  const double squeeze = (seen.high - seen.low) / (wavelengths.back() - seen.low);
  for (double& nm : wavelengths) {
    nm = std::min(seen.low + squeeze * (nm - seen.low), seen.high);
  }
  return wavelengths;
}

/// Each sample's weight in the band.
std::vector<double> weights_in(const BandResponse& band, const std::vector<double>& wavelengths) {
  std::vector<double> weights(wavelengths.size());
  for (const BandResponse::Point& point : band.points()) {
    const auto above = std::ranges::upper_bound(wavelengths, point.nm) - wavelengths.begin();
    const auto first =
        std::clamp<std::ptrdiff_t>(above - (kStencil / 2), 0, std::ssize(wavelengths) - kStencil);
    for (auto i = first; i < first + kStencil; ++i) {
      double share = point.share;
      for (auto j = first; j < first + kStencil; ++j) {
        share *= j == i ? 1 : (point.nm - wavelengths[j]) / (wavelengths[i] - wavelengths[j]);
      }
      weights[i] += share;
    }
  }
  return weights;
}

}  // namespace

std::vector<double> ResponseMatrix::apply(std::vector<double> spectrum, int power) const {
  if (rows.empty()) {
    return spectrum;
  }
  std::vector<double> seen;
  for (const ResponseRow& row : rows) {
    double& sum = seen.emplace_back();
    for (int i = 0; i < row.samples; ++i) {
      sum += std::pow(weights[row.first_weight + i], power) * spectrum[row.first_sample + i];
    }
  }
  return seen;
}

ResponseMatrix sample_responses(std::span<const BandResponse> bands, const Resolution& resolution) {
  // Skin's reflectance then errs by at most 0.0006, on the flank of haemoglobin's band.
  const auto is_narrow = [&](const BandResponse& band) {
    return band.spread_nm() < 0.75 * (resolution(band.centre_nm()) - 0.5);
  };
  if (std::ranges::all_of(bands, is_narrow)) {
    return {.samples = {bands.begin(), bands.end()}};
  }
  ResponseMatrix matrix;
  const std::vector<double> wavelengths = sample_wavelengths(bands, resolution);
  for (const double nm : wavelengths) {
    matrix.samples.emplace_back(std::vector<BandResponse::Point>{{.nm = nm, .share = 1}});
  }
  for (const BandResponse& band : bands) {
    const std::vector<double> weights = weights_in(band, wavelengths);
    const auto counts = [](double weight) { return weight != 0; };
    const auto first = std::ranges::find_if(weights, counts);
    const auto end = std::ranges::find_if(std::views::reverse(weights), counts).base();
    matrix.rows.push_back({.first_sample = static_cast<int>(first - weights.begin()),
                           .samples = static_cast<int>(end - first),
                           .first_weight = static_cast<int>(matrix.weights.size())});
    matrix.weights.insert(matrix.weights.end(), first, end);
  }
  return matrix;
}

std::vector<BandRun> merge_bands(std::span<const Band> bands, const Resolution& resolution,
                                 int most) {
  // Each band's place, counted in steps of the resolution.
  std::vector<double> places(bands.size());
  for (std::size_t i = 1; i < bands.size(); ++i) {
    places[i] = places[i - 1] + (bands[i].nm - bands[i - 1].nm) / resolution(bands[i - 1].nm);
  }
  // The shortest runs that are few enough.
  for (double length = 0;; length = std::max(1.02 * length, 0.1)) {
    std::vector<BandRun> runs;
    for (int i = 0; i < std::ssize(bands); ++i) {
      if (runs.empty() || places[i] - places[runs.back().first] >= length) {
        runs.push_back({.first = i, .count = 0});
      }
      ++runs.back().count;
    }
    if (std::ssize(runs) <= most) {
      return runs;
    }
  }
}

}  // namespace unscatter
