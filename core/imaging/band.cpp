#include "core/imaging/band.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace unscatter {
namespace {

std::vector<BandResponse::Point> gaussian(Band band, Interval known_nm) {
  // Three standard deviations, in steps that resolve both the response and haemoglobin's peaks.
  const double reach = 1.3 * band.fwhm_nm;
  const int steps = band.fwhm_nm > 0 ? std::max(4, static_cast<int>(std::ceil(reach / 1.5))) : 0;
  std::vector<BandResponse::Point> points;
  for (int step = -steps; step <= steps; ++step) {
    const double widths = step == 0 ? 0 : 1.3 * step / steps;
    points.push_back(
        {.nm = std::clamp(band.nm + widths * band.fwhm_nm, known_nm.low, known_nm.high),
         .share = std::exp2(-4 * widths * widths)});
  }
  return points;
}

}  // namespace

std::vector<Band> bands_at(std::span<const double> wavelengths_nm) {
  std::vector<Band> bands(wavelengths_nm.size());
  std::ranges::transform(wavelengths_nm, bands.begin(), [](double nm) { return Band{nm}; });
  return bands;
}

std::vector<double> spacings_of(std::span<const double> wavelengths_nm, double longest_nm) {
  std::vector<double> rising(wavelengths_nm.begin(), wavelengths_nm.end());
  std::ranges::sort(rising);
  std::vector<double> spacings;
  for (const double nm : wavelengths_nm) {
    // Over a few bands, since wavelengths are often rounded. The lesser side ignores a gap.
    constexpr std::ptrdiff_t kReach = 4;
    const std::ptrdiff_t at = std::ranges::lower_bound(rising, nm) - rising.begin();
    double spacing = longest_nm;
    for (const std::ptrdiff_t other : {std::max<std::ptrdiff_t>(at - kReach, 0),
                                       std::min(at + kReach, std::ssize(rising) - 1)}) {
      if (other != at) {
        spacing = std::min(spacing, (rising[other] - nm) / static_cast<double>(other - at));
      }
    }
    spacings.push_back(std::round(100 * spacing) / 100);
  }
  return spacings;
}

BandResponse::BandResponse(std::vector<Point> points) : points_(std::move(points)) {
  const double total = mean([](double) { return 1; });
  for (Point& point : points_) {
    point.share /= total;
  }
}

BandResponse::BandResponse(Band band, Interval known_nm) : BandResponse(gaussian(band, known_nm)) {}

BandResponse BandResponse::mean_of(std::span<const BandResponse> bands,
                                   std::span<const float> weights) {
  std::vector<Point> points;
  for (std::size_t band = 0; band < bands.size(); ++band) {
    for (const Point& point : bands[band].points_) {
      points.push_back({.nm = point.nm, .share = weights[band] * point.share});
    }
  }
  return BandResponse(std::move(points));
}

double BandResponse::centre_nm() const {
  return mean(std::identity());
}

double BandResponse::spread_nm() const {
  const double centre = centre_nm();
  double variance = 0;
  for (const auto [nm, share] : points_) {
    variance += std::abs(share) * (nm - centre) * (nm - centre);
  }
  return std::sqrt(variance);
}

}  // namespace unscatter
