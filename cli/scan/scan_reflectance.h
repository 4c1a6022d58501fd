#pragma once

#include <mutex>
#include <span>

#include "cli/scan/scan_input.h"
#include "core/imaging/calibration.h"
#include "core/optics/colour.h"
#include "unscatter/v1/spectra.pb.h"

namespace unscatter::cli {

/// A scan's calibrated spectra, before any noise filter or pooling. Thread-safe.
class ScanReflectance {
 public:
  /// What the stream settled, beyond the user's files and flags.
  struct Settled {
    std::optional<v1::References> references;  ///< With a white, even if that had to be found.
    float saturation_level;
    std::vector<int> ignored_bands;
  };

  /// The scan's file, for one thread at a time.
  class Lines {
   public:
    explicit Lines(const ScanReflectance& scan) : scan_(&scan), lock_(scan.mutex_) {}

    /// What follows is of this line.
    void read(int line);
    /// With NaN in the bands that are not used.
    void spectrum(int pixel, std::span<float> values) const;
    [[nodiscard]] LinearRgb colour(int pixel) const;

   private:
    const ScanReflectance* scan_;
    std::scoped_lock<std::mutex> lock_;
    CalibratedLine line_{};
  };

  /// Throws InvalidInput.
  ScanReflectance(const ScanInput& input, const Settled& settled);

  [[nodiscard]] int bands() const { return setup_.wavelengths_nm_size(); }

  /// Asks for a fit like those of the maps, of spectra that are each the mean of so many pixels.
  [[nodiscard]] v1::FitRequest fit_request(std::span<const float> spectra,
                                           std::int64_t pixels = 1) const;

 private:
  struct VisibleBand {
    int index;
    LinearRgb weight;
  };

  v1::StreamSetup setup_;
  float saturation_level_;
  Calibration calibration_;
  std::vector<int> used_bands_;
  std::vector<VisibleBand> visible_bands_;
  mutable std::mutex mutex_;
  formats::Cube::Reader read_;
};

}  // namespace unscatter::cli
