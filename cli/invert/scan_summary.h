#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "cli/common/console.h"
#include "cli/common/map_bands.h"
#include "core/numerics/log_histogram.h"
#include "core/skin/model/quantity.h"
#include "formats/cubes/cube.h"

namespace unscatter::cli {

/// What `invert` tells of a scan when it is done, gathered in constant memory.
class ScanSummary {
 public:
  /// `truth` is empty, or names an ENVI file of the scan's size that starts with the four maps.
  /// Throws InvalidInput.
  ScanSummary(const formats::Cube& scan, const std::string& truth, const v1::StreamOpened& opened);

  void add(int line, const LineView& maps, const v1::LineTiming& timing, double round_trip_seconds);

  /// Adds its keys to `report`.
  void describe(Json& report) const;
  void print() const;
  [[nodiscard]] std::int64_t fitted_pixels() const { return fitted_; }

 private:
  struct Map {
    std::string name;
    int band;
    LogHistogram values;  ///< Of fitted skin.
  };

  [[nodiscard]] std::uint64_t skin_pixels() const { return maps_[0].values.count(); }
  void compare(const LineView& maps, const LineView& truth);

  std::string_view unit_;
  formats::Cube::Reader read_truth_;
  int truth_lines_ = 0;
  std::vector<Map> maps_;
  std::array<LogHistogram, skin::kMainMaps> errors_;  ///< Relative, but absolute for saturation.
  std::int64_t within_two_sd_ = 0;                    ///< Of the true saturations.
  std::array<std::int64_t, kFlagBits> flagged_{};
  std::array<std::int64_t, kFlagBits> flagged_skin_{};
  std::int64_t pixels_ = 0;
  std::int64_t fitted_ = 0;
  LogHistogram round_trip_;
  LogHistogram kernels_;
};

}  // namespace unscatter::cli
