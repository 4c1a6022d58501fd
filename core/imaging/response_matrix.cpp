#include "core/imaging/response_matrix.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace unscatter {
namespace {

/// Samples are interpolated by cubics.
constexpr int kStencil = 4;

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
    wavelengths.push_back(wavelengths.back() + resolution(wavelengths.back()));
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
