// Pictures of a scan's maps. Only the lines that are shown are read, however long the scan is.
#pragma once

#include <span>

#include "cli/study/mapped_scan.h"
#include "figures/skin_maps.h"

namespace unscatter::cli {

/// A part of one frame, shown by the pixels at the centres of a grid.
struct Window {
  int frame = 0;
  int left = 0;
  int top = 0;
  PictureSize size;
  PictureSize grid;

  [[nodiscard]] int pixel(int column) const {
    return left + centre(column, size.pixels, grid.pixels);
  }
  [[nodiscard]] int line(int row) const { return top + centre(row, size.lines, grid.lines); }

 private:
  static int centre(std::int64_t cell, int length, std::int64_t cells) {
    return static_cast<int>(((2 * cell) + 1) * length / (2 * cells));
  }
};

/// The images lack the rows whose lines have not come yet.
struct SampledMaps {
  std::vector<figures::Image<float>> maps;  ///< NaN where it is not skin, or not fitted.
  std::vector<bool> doubtful;
};

SampledMaps sample_maps(const MappedScan& scan, const Window& window, std::span<const int> bands);

/// From the scan, or else from its thumbnail. It has no rows if there is neither.
figures::Image<figures::Srgb> sample_photograph(const MappedScan& scan, const Window& window);

/// The bytes of maps.png and of the thumbnail.
struct ScanPictures {
  std::string maps;
  std::string thumbnail;
};

inline constexpr const char* kThumbnailSubject = "a scan's colours";

/// Of the last frame. `run` is the contents of run.json.
ScanPictures draw_pictures(const MappedScan& scan, const Json& run);

}  // namespace unscatter::cli
