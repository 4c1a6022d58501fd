#pragma once

#include <string>
#include <vector>

#include "figures/canvas.h"

namespace unscatter::figures {

struct MapPanel {
  std::string title;
  std::string unit;
  Palette palette;
  double scale = 1;     ///< From the values to the unit.
  bool fades = false;   ///< Where the figure is `doubtful`.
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

/// The bytes of a PNG file. Each colour bar spans the middle 99.5% of its map's values, without
/// the doubtful ones unless they are three in four.
std::string to_png(const MapFigure& figure);

}  // namespace unscatter::figures
