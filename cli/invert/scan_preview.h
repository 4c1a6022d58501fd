#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <vector>

#include "cli/common/map_bands.h"
#include "cli/invert/scan_input.h"
#include "core/imaging/calibration.h"
#include "core/optics/colour.h"
#include "figures/skin_maps.h"

namespace unscatter::cli {

/// A bounded sample of a scan's pixels, whatever its length, for pictures. Thread-safe.
class ScanPreview {
 public:
  /// Row r shows line r x `lines_per_row`, which doubles whenever the rows would be too many.
  ///
  /// The live page reads the words as they lie in memory. A pixel has its colour as RGBA, its
  /// flags, and a float for each panel, which is NaN where it is not skin, or not fitted.
  struct Rows {
    int lines_per_row = 1;
    std::vector<std::uint32_t> words;
  };

  /// `references` are float32 and BIL, and have a white. Lines count from the scan's `first_line`.
  ScanPreview(const ScanInput& input, const v1::StreamOpened& opened,
              const std::optional<v1::References>& references, int first_line);

  /// Without values: the four main maps, the residual, and any further fitted parameters.
  static std::vector<figures::MapPanel> panels(const v1::StreamOpened& opened);
  static int columns_for(int pixels);

  /// Lines come in order.
  void add(const LineView& maps);

  [[nodiscard]] Rows rows_from(int first_row) const;
  /// Of a line that has been added, with NaN in the bands that are not used. Throws InvalidInput.
  [[nodiscard]] std::vector<float> reflectance(int line, int pixel) const;
  /// The bytes of maps.png.
  [[nodiscard]] std::string picture() const;

 private:
  struct Band {
    int index;
    LinearRgb weight;
  };

  [[nodiscard]] CalibratedLine calibrated(int line) const;
  [[nodiscard]] figures::Srgb colour_of(const CalibratedLine& line, int pixel) const;

  [[nodiscard]] std::ptrdiff_t row_words() const { return columns_ * (2 + std::ssize(panels_)); }

  std::string title_;
  std::vector<figures::MapPanel> panels_;
  std::vector<int> shown_bands_;  ///< Of maps.img, for each panel.
  int first_line_;
  int pixels_;
  int columns_;
  float saturation_level_;
  std::vector<int> used_bands_;
  std::vector<Band> visible_bands_;

  mutable std::mutex mutex_;
  formats::Cube::Reader read_;
  Calibration calibration_;
  int lines_ = 0;
  Rows rows_;
};

}  // namespace unscatter::cli
