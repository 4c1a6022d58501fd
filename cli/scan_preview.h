#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/skin/calibration.h"
#include "formats/envi_reader.h"
#include "formats/map_figure.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::cli {

/// Gathers maps.png from a bounded sample of a scan's pixels, whatever its length.
///
/// `add_raw` and `add_maps` may run on different threads.
class ScanPreview {
 public:
  /// `references` are float32 and BIL.
  ScanPreview(const formats::EnviReader& scan, const v1::StreamOpened& opened,
              const std::optional<v1::References>& references);

  void add_raw(int line, const LineView& raw);
  void add_maps(int line, const LineView& maps);

  void save(const formats::Path& path) const { formats::save_png(figure_, path); }

 private:
  struct Band {
    int index;
    LinearRgb weight;
  };

  /// The picture's row for a line, if it has one.
  [[nodiscard]] std::optional<int> row_of(int line) const;
  [[nodiscard]] int pixel_of(int column) const;
  [[nodiscard]] formats::Srgb colour_of(const skin::CalibratedLine& line, int pixel) const;

  int pixels_;
  int lines_;
  float saturation_level_;
  skin::Calibration calibration_;
  std::vector<Band> bands_;
  formats::MapFigure figure_;
};

}  // namespace unscatter::cli
