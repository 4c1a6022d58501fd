// A frame camera's picture, and how it becomes one line of spectra: all its pixels, row after row.
#pragma once

#include <optional>
#include <vector>

#include "core/device/pass_queue.h"
#include "core/imaging/frames/mosaic.h"
#include "core/imaging/frames/pooling.h"
#include "core/imaging/white_check.h"

namespace unscatter {

/// What a user asked for, not yet checked.
struct FrameSettings {
  struct Mosaic {
    int width = 0;
    int height = 0;
    std::vector<int> bands;  ///< Of each cell, row after row. Unless given, they count up from 0.
  };

  int rows = 0;
  std::optional<Mosaic> mosaic;
  int pool_radius = 0;
  int pool_frames = 1;
};

class FramePlan {
 public:
  /// `row` is the format of one row, with the camera's bands. Throws InvalidInput.
  FramePlan(const FrameSettings& settings, const LineFormat& row);

  /// Of the spectra, and so of the maps.
  [[nodiscard]] int columns() const { return columns_; }
  [[nodiscard]] int rows() const { return rows_; }
  /// A frame as it arrives. A mosaic has one band.
  [[nodiscard]] const LineFormat& raw_format() const { return raw_; }

  /// As the function of that name, for references of whole frames.
  [[nodiscard]] std::pair<Calibration, WhiteCheck> calibrate(
      References references, float saturation_level, std::span<const int> window,
      std::span<const double> wavelengths_nm) const;

  [[nodiscard]] bool is_mosaic() const { return !cells_.empty(); }
  /// With this plan's own cells.
  [[nodiscard]] MosaicFrame mosaic(const CalibratedLine& frame) const;

  [[nodiscard]] std::uint64_t device_bytes() const;

 private:
  friend class FramePasses;

  void plan_mosaic(FrameSettings::Mosaic mosaic);
  /// A mosaic is calibrated as a cube of its tiles, with a band for each cell.
  [[nodiscard]] std::vector<float> by_cell(const LineView& reference) const;

  int columns_;
  int rows_;
  int bands_;
  LineFormat raw_;
  int width_ = 1;  ///< Of a tile.
  int height_ = 1;
  std::vector<MosaicCell> cells_;
  int pool_radius_;
  int pool_frames_;
};

/// A plan's memory on a device. It serves one frame at a time, in the camera's order.
class FramePasses {
 public:
  using Kinds = PassList<DemosaicBands, FlagEdges, PoolFrames, PoolPixels>;

  FramePasses(Workspace& workspace, FramePlan plan);

  /// Returns the spectra that these passes leave.
  CalibratedLine add_before_fit(PassQueue& queue, CalibratedLine frame) const;
  void add_after_fit(PassQueue& queue, std::uint32_t* flags, std::uint32_t at_an_edge) const;

 private:
  FramePlan plan_;
  const MosaicCell* cells_;
  MosaicFrame::Bend* bends_ = nullptr;
  float* demosaiced_ = nullptr;
  float* over_frames_ = nullptr;
  float* frame_counts_ = nullptr;
  float* over_pixels_ = nullptr;
};

}  // namespace unscatter
