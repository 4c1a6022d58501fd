#include "core/imaging/frames/frame.h"

#include <numeric>

#include <fmt/format.h>

#include "core/base/check.h"

namespace unscatter {

FramePlan::FramePlan(const FrameSettings& settings, const LineFormat& row)
    : columns_(row.pixels),
      rows_(settings.rows),
      bands_(row.bands),
      raw_(row),
      pool_radius_(settings.pool_radius),
      pool_frames_(settings.pool_frames) {
  raw_.bands = settings.mosaic ? 1 : bands_;
  check_within("the frame's rows", rows_, {.low = 1, .high = 1e6});
  check_within("the number of samples in a frame", 1.0 * columns_ * rows_ * raw_.bands,
               {.low = 1, .high = 1 << 27});
  raw_.pixels = columns_ * rows_;
  if (settings.mosaic) {
    plan_mosaic(*settings.mosaic);
  }
  check_within("the radius of pooling", pool_radius_,
               {.low = 0, .high = PoolPixels::kLargestRadius});
  check_within("the number of frames to pool", pool_frames_, {.low = 1, .high = 1000});
  if ((pool_radius_ > 0 || pool_frames_ > 1) && std::min(columns_, rows_) < 3) {
    throw InvalidInput(fmt::format(
        "the maps have {} x {} pixels; expected at least 3 x 3 for pooling", columns_, rows_));
  }
}

void FramePlan::plan_mosaic(FrameSettings::Mosaic mosaic) {
  check_within("the mosaic's width", width_ = mosaic.width, {.low = 1, .high = 16});
  check_within("the mosaic's height", height_ = mosaic.height, {.low = 1, .high = 16});
  if (columns_ % width_ != 0 || rows_ % height_ != 0) {
    throw InvalidInput(fmt::format(
        "a frame of {} x {} pixels is no multiple of the mosaic's {} x {}; expected it cropped to "
        "whole tiles",
        columns_, rows_, width_, height_));
  }
  columns_ /= width_;
  rows_ /= height_;
  const int count = width_ * height_;
  if (mosaic.bands.empty()) {
    mosaic.bands.resize(count);
    std::iota(mosaic.bands.begin(), mosaic.bands.end(), 0);
  }
  if (std::ssize(mosaic.bands) != count) {
    throw InvalidInput(
        fmt::format("the mosaic lists {} bands; expected one for each of {} x {} cells",
                    mosaic.bands.size(), width_, height_));
  }
  for (int band = 0; band < bands_; ++band) {
    const std::size_t before = cells_.size();
    for (int cell = 0; cell < count; ++cell) {
      if (mosaic.bands[cell] == band) {
        cells_.push_back({.x = cell % width_, .y = cell / width_, .band = band});
      }
    }
    if (cells_.size() == before) {
      throw InvalidInput(
          fmt::format("no cell of the {} x {} mosaic has band {}; expected one for each of the "
                      "camera's {} bands, counted from 0",
                      width_, height_, band, bands_));
    }
  }
  if (std::ssize(cells_) < count) {
    throw InvalidInput(
        fmt::format("the {} x {} mosaic has a band {}; expected 0 to {}, for the camera's {} bands",
                    width_, height_, std::ranges::max(mosaic.bands), bands_ - 1, bands_));
  }
}

std::pair<Calibration, WhiteCheck> FramePlan::calibrate(
    References references, float saturation_level, std::span<const int> window,
    std::span<const double> wavelengths_nm) const {
  if (!is_mosaic()) {
    return unscatter::calibrate(raw_, references, saturation_level, window, wavelengths_nm);
  }
  const LineFormat cube{.pixels = columns_ * rows_, .bands = width_ * height_};
  const std::vector<float> white = by_cell(references.white);
  const std::vector<float> dark =
      references.dark ? by_cell(*references.dark) : std::vector<float>();
  references.dark.reset();
  const std::vector<double> panel = check_without_white({.bands = bands_}, references);
  references.white = {.format = cube, .data = white.data()};
  if (!dark.empty()) {
    references.dark = {.format = cube, .data = dark.data()};
  }
  references.panel_reflectance.clear();
  std::vector<int> cells_in_window;
  std::vector<double> cells_nm;
  for (const MosaicCell& cell : cells_) {
    if (std::ranges::count(window, cell.band) > 0) {
      cells_in_window.push_back(static_cast<int>(cells_nm.size()));
    }
    cells_nm.push_back(wavelengths_nm[cell.band]);
    references.panel_reflectance.push_back(panel[cell.band]);
  }
  return unscatter::calibrate(cube, references, saturation_level, cells_in_window, cells_nm);
}

MosaicFrame FramePlan::mosaic(const CalibratedLine& frame) const {
  return {.columns = columns_,
          .rows = rows_,
          .width = width_,
          .height = height_,
          .cells = cells_.data(),
          .raw = frame.raw,
          .calibration = frame.calibration,
          .saturation_level = frame.saturation_level};
}

std::vector<float> FramePlan::by_cell(const LineView& reference) const {
  if (reference.format.pixels != raw_.pixels || reference.format.bands != 1) {
    throw InvalidInput(fmt::format(
        "a reference has {} pixels x {} bands; expected the raw frame's {} pixels, in one band",
        reference.format.pixels, reference.format.bands, raw_.pixels));
  }
  const MosaicFrame frame = mosaic({.raw = reference});
  std::vector<float> cube;
  cube.reserve(raw_.pixels);
  for (int cell = 0; cell < frame.cell_count(); ++cell) {
    for (int tile = 0; tile < frame.tiles(); ++tile) {
      cube.push_back(reference(frame.raw_pixel(tile % columns_, tile / columns_, cell), 0));
    }
  }
  return cube;
}

std::uint64_t FramePlan::device_bytes() const {
  const int copies =
      (cells_.empty() ? 0 : 1) + (pool_radius_ > 0 ? 1 : 0) + (pool_frames_ > 1 ? 1 : 0);
  return (sizeof(float) * bands_ + sizeof(MosaicFrame::Bend)) * columns_ * rows_ * copies;
}

FramePasses::FramePasses(Workspace& workspace, FramePlan plan)
    : plan_(std::move(plan)), cells_(workspace.copy_of(plan_.cells_)) {
  const std::size_t pixels = static_cast<std::size_t>(plan_.columns_) * plan_.rows_;
  if (cells_ != nullptr) {
    bends_ = workspace.allocate<MosaicFrame::Bend>(pixels);
    demosaiced_ = workspace.allocate<float>(pixels * plan_.bands_);
  }
  if (plan_.pool_frames_ > 1) {
    over_frames_ = workspace.zeros<float>(pixels * plan_.bands_);
    frame_counts_ = workspace.zeros<float>(pixels);
  }
  if (plan_.pool_radius_ > 0) {
    over_pixels_ = workspace.allocate<float>(pixels * plan_.bands_);
  }
}

CalibratedLine FramePasses::add_before_fit(PassQueue& queue, CalibratedLine frame) const {
  const int pixels = plan_.columns_ * plan_.rows_;
  FrameSpectra spectra{.line = frame, .columns = plan_.columns_, .rows = plan_.rows_};
  const auto add = [&](const Pass& pass, const float* result) {
    queue.add(pass, pixels);
    spectra.line = reflectance_in(result, pixels, plan_.bands_);
  };
  if (demosaiced_ != nullptr) {
    MosaicFrame mosaic = plan_.mosaic(frame);
    mosaic.cells = cells_;
    add(DemosaicBands{mosaic, demosaiced_, bends_}, demosaiced_);
  }
  if (over_frames_ != nullptr) {
    add(PoolFrames{spectra, static_cast<float>(plan_.pool_frames_), over_frames_, frame_counts_},
        over_frames_);
  }
  if (over_pixels_ != nullptr) {
    add(PoolPixels{spectra, plan_.pool_radius_, over_pixels_}, over_pixels_);
  }
  return spectra.line;
}

void FramePasses::add_after_fit(PassQueue& queue, std::uint32_t* flags,
                                std::uint32_t at_an_edge) const {
  if (bends_ != nullptr) {
    FlagEdges pass{
        .columns = plan_.columns_, .rows = plan_.rows_, .bends = bends_, .flag = at_an_edge};
    pass.flags = flags;
    queue.add(pass, std::int64_t{plan_.columns_} * plan_.rows_);
  }
}

}  // namespace unscatter
