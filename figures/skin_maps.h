#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/check.h"
#include "figures/canvas.h"

namespace unscatter::figures {

struct MapStyle {
  std::string name;
  std::string title;
  std::string unit;
  Palette palette = Palette::kSea;
  double scale = 1;               ///< From the values to the unit.
  bool fades = false;             ///< Where the figure is `doubtful`.
  std::optional<Interval> range;  ///< Of the values. Without it, each picture spans its own.
  bool logarithmic = false;
};

struct MapPanel {
  MapStyle style;
  Image<float> values;  ///< NaN is drawn grey.
};

/// A photograph and maps of the same scene.
struct MapFigure {
  std::string title;
  std::string subtitle;
  double aspect = 1;  ///< The scene's width over its height. Extreme ones are drawn milder.
  Image<Srgb> photograph;
  std::vector<MapPanel> maps;
  std::vector<bool> doubtful;  ///< None, or one for each pixel.
};

/// The bytes of a PNG file.
std::string to_png(const MapFigure& figure);

}  // namespace unscatter::figures
