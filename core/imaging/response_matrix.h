// An instrument as a sparse matrix, from a spectrum at some wavelengths to what its bands see.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/imaging/band.h"

namespace unscatter {

/// The spacing, in nm, at which samples around a wavelength capture a spectrum.
using Resolution = std::function<double(double nm)>;

/// One band is a weighted sum of neighbouring samples.
struct alignas(16) ResponseRow {
  int first_sample;
  int samples;
  int first_weight;
};

struct ResponseMatrix {
  /// Where the spectrum is needed. If no band is much wider than the resolution, these are the
  /// bands themselves, and there are no rows.
  std::vector<BandResponse> samples;
  std::vector<ResponseRow> rows;
  std::vector<float> weights;

  /// What the bands see of a spectrum at the samples. With a `power` of 2 it takes variances.
  [[nodiscard]] std::vector<double> apply(std::vector<double> spectrum, int power = 1) const;
};

/// Wide bands share their samples, so the cost of a spectrum does not grow with their width.
ResponseMatrix sample_responses(std::span<const BandResponse> bands, const Resolution& resolution);

/// Neighbouring bands whose mean is fitted in their place.
struct BandRun {
  int first;
  int count;
};

/// Splits bands of rising wavelengths into at most `most` runs, which are longer where the
/// spectrum is smoother.
std::vector<BandRun> merge_bands(std::span<const Band> bands, const Resolution& resolution,
                                 int most);

}  // namespace unscatter
