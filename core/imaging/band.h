// What a camera's band sees of a spectrum.
#pragma once

#include <span>
#include <vector>

#include "core/base/check.h"

namespace unscatter {

/// A band as a header describes it: with a Gaussian response.
struct Band {
  double nm;
  double fwhm_nm = 0;
};

/// Bands without width.
std::vector<Band> bands_at(std::span<const double> wavelengths_nm);

/// How far each band is from the next, but at most `longest_nm`. They may come in any order.
std::vector<double> spacings_of(std::span<const double> wavelengths_nm, double longest_nm);

/// Any response, as the shares of a band's signal that come from single wavelengths.
class BandResponse {
 public:
  struct Point {
    double nm;
    double share;
  };

  /// The shares are scaled to a sum of 1.
  explicit BandResponse(std::vector<Point> points);

  /// What lies outside `known_nm` is taken from its nearer end.
  BandResponse(Band band, Interval known_nm);

  /// The response of a weighted mean of bands.
  static BandResponse mean_of(std::span<const BandResponse> bands, std::span<const float> weights);

  [[nodiscard]] const std::vector<Point>& points() const { return points_; }
  [[nodiscard]] double centre_nm() const;
  /// The standard deviation about the centre.
  [[nodiscard]] double spread_nm() const;

  /// What the band sees of `spectrum(nm)`.
  template <class Spectrum>
  [[nodiscard]] double mean(Spectrum spectrum) const {
    double sum = 0;
    for (const Point& point : points_) {
      sum += point.share * spectrum(point.nm);
    }
    return sum;
  }

 private:
  std::vector<Point> points_;
};

}  // namespace unscatter
