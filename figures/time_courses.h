#pragma once

#include "core/numerics/quantile.h"
#include "figures/skin_maps.h"

namespace unscatter::figures {

inline constexpr const char* kTimeCoursesSubject = "time courses";

/// A chart for each map, with a line for each region.
struct TimeCourses {
  struct Map {
    MapStyle style;
    std::vector<std::vector<Quartiles>> regions;  ///< Each has one for every time.
  };

  std::string subtitle;
  std::string time_label;
  std::vector<double> times;  ///< Rising.
  std::vector<std::string> regions;
  std::vector<Map> maps;
};

/// More regions than this could not be told apart by their colours.
inline constexpr std::size_t kMostPlottedRegions = 6;

/// The bytes of a PNG file.
std::string to_png(const TimeCourses& figure);

}  // namespace unscatter::figures
