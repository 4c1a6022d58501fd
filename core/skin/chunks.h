#pragma once

#include <algorithm>

#include "core/device/job.h"
#include "core/imaging/calibration.h"
#include "core/skin/line_plan.h"

namespace unscatter::skin {

/// Some of a batch's spectra.
struct Chunk {
  int first;
  LineFormat format;

  /// `spectra` are the whole batch's.
  [[nodiscard]] CalibratedLine line(const float* spectra) const {
    return {.raw = {.format = format,
                    .data = spectra + (static_cast<std::size_t>(first) * format.bands)},
            .calibration = nullptr,
            .saturation_level = kInfinity};
  }
};

/// Cuts a batch into chunks that take about a given time. Models differ a hundredfold in cost, so
/// it goes by how long the chunk before took.
class Chunks {
 public:
  Chunks(const LinePlan& plan, std::size_t samples)
      : bands_(plan.format.bands), spectra_(static_cast<int>(samples / bands_)) {}

  [[nodiscard]] int spectra() const { return spectra_; }
  [[nodiscard]] Progress progress() const {
    return {static_cast<std::uint64_t>(done_), static_cast<std::uint64_t>(spectra_)};
  }

  /// A whole number of `granule`s, but for the last.
  [[nodiscard]] Chunk next(double seconds, int granule) const {
    const int granules = static_cast<int>(std::clamp(seconds * rate_ / granule, 1.0, 1000.0));
    return {.first = done_,
            .format = {.pixels = std::min(granules * granule, spectra_ - done_),
                       .bands = bands_,
                       .layout = Layout::kBip}};
  }

  /// True if it was the last.
  bool finish(const Chunk& chunk, double seconds) {
    done_ += chunk.format.pixels;
    rate_ = chunk.format.pixels / std::max(seconds, 1e-6);
    return done_ == spectra_;
  }

 private:
  int bands_;
  int spectra_;
  int done_ = 0;
  double rate_ = 0;
};

}  // namespace unscatter::skin
