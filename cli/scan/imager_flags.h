#pragma once

#include "cli/common/band_flags.h"
#include "core/imaging/frames/frame.h"

namespace unscatter::cli {

/// What a scan's file may not say of its camera. Empty strings were not given.
struct ImagerFlags {
  std::string wavelengths;
  std::optional<double> fwhm_nm;
  ResponseFlags responses;
  std::string axes;
  std::string mosaic;
  bool video = false;
  int pool_radius = 0;
  int pool_frames = 1;

  void add_to(std::vector<Flag>& flags);

  /// Without the rows. Throws InvalidInput.
  [[nodiscard]] FrameSettings frame() const;
};

}  // namespace unscatter::cli
