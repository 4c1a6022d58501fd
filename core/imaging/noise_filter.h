#pragma once
// A minimum-noise-fraction filter that learns from each line as it comes, and looks at no later
// one.
//
// It keeps the second moments M of the spectra, and the noise variance N of each band. The
// components solve M a = ratio N a, and a spectrum keeps of each the share that is signal. No
// eigenproblem is ever solved: each line takes one step of subspace iteration from the last line's
// components, which is enough where the ratio is well above 1, and elsewhere nothing is kept.

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "core/imaging/calibration.h"
#include "core/numerics/team.h"

namespace unscatter {

struct FilterBand {
  int camera_band;
  bool in_window;
};

/// What the filter makes of a line, in one block of floats.
struct FilteredLine {
  LineFormat camera;
  float* block;

  [[nodiscard]] static std::size_t words(const LineFormat& camera) {
    return camera.samples() + camera.pixels;
  }
  /// For each pixel, the mean square of what was taken from the bands in the window.
  [[nodiscard]] UNSCATTER_INLINE float* removed_variance() const { return block; }
  [[nodiscard]] UNSCATTER_INLINE float& at(int pixel, int band) const {
    return block[((band + 1) * camera.pixels) + pixel];
  }
  [[nodiscard]] CalibratedLine line() const {
    return {.raw = {.format = {.pixels = camera.pixels, .bands = camera.bands}, .data = &at(0, 0)},
            .calibration = nullptr,
            .saturation_level = kInfinity};
  }
};

/// A view of one stream's filter, wherever the device keeps it. filter_passes.h runs its steps.
struct NoiseFilter {
  /// Skin needs about eight at a noise of 0.002, which leaves room for other things in the scene.
  static constexpr int kComponents = 16;
  static constexpr int kLeastBands = 2 * kComponents;
  static constexpr int kMostBands = 1024;
  /// The pixels are multiplied in this many slices, which bounds the rounding of each float sum.
  static constexpr int kSlices = 8;

  template <class Number>
  using Components = std::array<Number, kComponents>;

  /// Sums over past lines, in which each line's weight decays.
  struct BandSums {
    double pixels;
    double pairs;
    double differences;

    /// The floor is far below any camera's noise, and above the rounding of the moments.
    [[nodiscard]] UNSCATTER_INLINE double variance() const {
      return max(differences / max(12 * pairs, 1.0), 1e-8);
    }
  };

  /// One band's part in the components, ready for `apply`.
  struct alignas(16) Taps {
    Components<float> analysis;
    Components<float> synthesis;
    float whitening;
  };

  int pixels;
  int bands;
  const FilterBand* band_list;  ///< By rising wavelength.
  float* spectra;               ///< Pixel after pixel, without gaps. Zero for one that is left out.
  float* counted;               ///< For each pixel, 1, or 0 if it is left out.
  float* products;              ///< For each slice, the lower triangle of a square over the bands.
  double* moments;
  BandSums* sums;
  Components<double>* basis;
  double* stepped;  ///< One component after another, in units of the noise.
  Taps* taps;

  [[nodiscard]] UNSCATTER_INLINE int slice_start(int slice) const {
    return pixels * slice / kSlices;
  }

  /// Calibrates a spectrum and bridges its gaps. One that lacks an eighth of its bands is neither
  /// learnt from nor filtered.
  template <class Team>
  UNSCATTER_INLINE void gather(Team team, const CalibratedLine& line, int pixel) const {
    float* spectrum = spectra + (pixel * bands);
    // Saturation takes whole peaks, which no bridge restores. A lone hot sample does no harm.
    constexpr float kSaturatedGaps = 3;
    std::array<float, 1> gaps{};
    for (int band = team.rank(); band < bands; band += team.size()) {
      spectrum[band] = measured(line, pixel, band);
      gaps[0] += spectrum[band] == kInfinity ? kSaturatedGaps
                                             : indicator<float>(!is_usable(spectrum[band]));
    }
    gaps = team.total(gaps);
    const bool whole_enough = 8 * gaps[0] < bands;
    for (int band = team.rank(); band < bands && gaps[0] > 0; band += team.size()) {
      if (!whole_enough || !is_usable(spectrum[band])) {
        spectrum[band] = whole_enough ? bridged(line, pixel, band) : 0;
      }
    }
    if (team.rank() == 0) {
      counted[pixel] = indicator<float>(whole_enough);
    }
  }

  /// Adds the line to one band's statistics, and takes that band's part of the step.
  template <class Team>
  UNSCATTER_INLINE void update(Team team, int band) const {
    const BandSums before = sums[band];
    const std::array<double, 3> line = team.total(noise_sums(team, band));
    const BandSums now{.pixels = (kMemory * before.pixels) + line[0],
                       .pairs = (kMemory * before.pairs) + line[1],
                       .differences = (kMemory * before.differences) + line[2]};
    Components<double> product{};
    for (int other = team.rank(); other < bands; other += team.size()) {
      double moment = kMemory * moments[(band * bands) + other];
      UNSCATTER_UNROLL
      for (int slice = 0; slice < kSlices; ++slice) {
        moment +=
            products[(((slice * bands) + std::max(band, other)) * bands) + std::min(band, other)];
      }
      moments[(band * bands) + other] = moment;
      UNSCATTER_UNROLL
      for (int k = 0; k < kComponents; ++k) {
        product[k] += moment * basis[other][k];
      }
    }
    product = team.total(product);
    if (team.rank() == 0) {
      sums[band] = now;
      const double sd = sqrt(now.variance());
      const double scale = 1 / (max(now.pixels, 1.0) * now.variance());
      UNSCATTER_UNROLL
      for (int k = 0; k < kComponents; ++k) {
        stepped[(k * bands) + band] = sd * ((scale * product[k]) + (kShift * basis[band][k]));
      }
      taps[band].whitening = static_cast<float>(1 / sd);
    }
  }

  /// One step of Gram-Schmidt. `earlier` has had all of its own.
  template <class Team>
  UNSCATTER_INLINE void orthogonalise(Team team, int component, int earlier) const {
    double* own = stepped + (component * bands);
    const double* other = stepped + (earlier * bands);
    std::array<double, 2> dots{};
    for (int band = team.rank(); band < bands; band += team.size()) {
      dots[0] += own[band] * other[band];
      dots[1] += other[band] * other[band];
    }
    dots = team.total(dots);
    const double share = dots[0] / dots[1];
    for (int band = team.rank(); band < bands; band += team.size()) {
      own[band] -= share * other[band];
    }
  }

  /// Normalises a component, whose length after the step is its ratio, and sets its taps.
  template <class Team>
  UNSCATTER_INLINE void adopt(Team team, int component) const {
    const double* own = stepped + (component * bands);
    std::array<double, 1> square{};
    for (int band = team.rank(); band < bands; band += team.size()) {
      square[0] += own[band] * own[band];
    }
    const double ratio = sqrt(team.total(square)[0]);
    // The largest ratio that noise alone reaches in so many spectra: the Marchenko-Pastur edge.
    const double edge = 1 + sqrt(bands / max(sums[0].pixels, 1.0));
    const double kept = 1 - (edge * edge / max(ratio - kShift, edge * edge));
    for (int band = team.rank(); band < bands; band += team.size()) {
      const double unit = own[band] * (1 / ratio);
      const float whitening = taps[band].whitening;
      basis[band][component] = unit * whitening;
      taps[band].analysis[component] = static_cast<float>(unit) * whitening;
      taps[band].synthesis[component] = static_cast<float>(kept * unit) / whitening;
    }
  }

  /// Samples that were not usable pass as they are.
  template <class Team>
  UNSCATTER_INLINE void apply(Team team, const CalibratedLine& line, int pixel,
                              const FilteredLine& out) const {
    float* rest = spectra + (pixel * bands);
    subtract_signal(team, rest);
    const float share = counted[pixel] * share_of_noise(team, rest);
    std::array<float, 2> removed{};
    for (int band = team.rank(); band < bands; band += team.size()) {
      const float before = measured(line, pixel, band);
      const float noise = is_usable(before) ? share * rest[band] : 0;
      out.at(pixel, band_list[band].camera_band) = before - noise;
      removed[0] += indicator<float>(band_list[band].in_window) * noise * noise;
      removed[1] += indicator<float>(band_list[band].in_window);
    }
    removed = team.total(removed);
    if (team.rank() == 0) {
      out.removed_variance()[pixel] = removed[0] / removed[1];
    }
  }

 private:
  /// What is left of a line's weight after the next: the filter remembers about 200 lines.
  static constexpr double kMemory = 0.995;
  /// Added to every ratio, so that the components stay independent while there is nothing to learn.
  static constexpr double kShift = 0.1;

  /// One wild sample would otherwise rule the moments for thousands of lines.
  UNSCATTER_INLINE static bool is_usable(float reflectance) { return abs(reflectance) < 4; }

  [[nodiscard]] UNSCATTER_INLINE float measured(const CalibratedLine& line, int pixel,
                                                int band) const {
    return line(pixel, band_list[band].camera_band);
  }

  /// Interpolates linearly between the nearest usable bands, and is constant beyond the last.
  [[nodiscard]] UNSCATTER_INLINE float bridged(const CalibratedLine& line, int pixel,
                                               int band) const {
    int low = band;
    int high = band;
    while (low >= 0 && !is_usable(measured(line, pixel, low))) {
      --low;
    }
    while (high < bands && !is_usable(measured(line, pixel, high))) {
      ++high;
    }
    const float left = measured(line, pixel, low >= 0 ? low : high);
    const float right = measured(line, pixel, high < bands ? high : low);
    return left + ((right - left) * (band - low) / (high - low));
  }

  /// This thread's part of a line's BandSums. The noise is read from a difference between
  /// neighbouring pixels of the second difference over bands, which has 12 times its variance.
  /// Pixels alone would count every edge and mole as noise.
  template <class Team>
  [[nodiscard]] UNSCATTER_INLINE std::array<double, 3> noise_sums(Team team, int band) const {
    const auto bend = [&](int pixel) {
      const float* at = spectra + (pixel * bands) + std::clamp(band, 1, bands - 2);
      return at[-1] - (2 * at[0]) + at[1];
    };
    std::array<double, 3> line{};
    for (int pixel = team.rank(); pixel < pixels; pixel += team.size()) {
      const int next = std::min(pixel + 1, pixels - 1);
      const float paired = next > pixel ? counted[pixel] * counted[next] : 0;
      const float difference = bend(next) - bend(pixel);
      line[0] += counted[pixel];
      line[1] += paired;
      line[2] += paired * difference * difference;
    }
    return line;
  }

  template <class Team>
  UNSCATTER_INLINE void subtract_signal(Team team, float* spectrum) const {
    Components<float> amounts{};
    for (int band = team.rank(); band < bands; band += team.size()) {
      const float value = spectrum[band];
      UNSCATTER_UNROLL
      for (int k = 0; k < kComponents; ++k) {
        amounts[k] += taps[band].analysis[k] * value;
      }
    }
    amounts = team.total(amounts);
    for (int band = team.rank(); band < bands; band += team.size()) {
      // From the weakest, so that they are not lost in the rounding of the strongest.
      float signal = 0;
      UNSCATTER_UNROLL
      for (int k = kComponents - 1; k >= 0; --k) {
        signal += taps[band].synthesis[k] * amounts[k];
      }
      spectrum[band] -= signal;
    }
    team.sync();
  }

  /// Something too rare to have a component, such as one small mole, leaves a smooth residual where
  /// noise leaves a rough one. What is smooth beyond four standard errors is given back.
  template <class Team>
  [[nodiscard]] UNSCATTER_INLINE float share_of_noise(Team team, const float* rest) const {
    std::array<float, 2> squares{};
    for (int band = team.rank() + 1; band < bands; band += team.size()) {
      const float own = taps[band].whitening * rest[band];
      const float step = own - (taps[band - 1].whitening * rest[band - 1]);
      squares[0] += step * step / 2;
      squares[1] += own * own;
    }
    squares = team.total(squares);
    const float rough = (1 + (4 / sqrt(static_cast<float>(bands)))) * squares[0];
    return rough < squares[1] ? rough / squares[1] : 1;
  }
};

}  // namespace unscatter
