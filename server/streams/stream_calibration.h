#pragma once

#include <optional>

#include "core/imaging/calibration.h"
#include "core/imaging/frames/frame.h"
#include "core/imaging/panel_finder.h"
#include "core/imaging/white_check.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::server {

/// What one References message makes of a stream: a calibration, a search for a panel, or both.
class StreamCalibration {
 public:
  /// Throws InvalidInput.
  StreamCalibration(const LineFormat& format, std::optional<FramePlan> frame,
                    const v1::StreamOpened& stream, v1::References references);

  /// False until a panel is found, if no white was given.
  [[nodiscard]] bool has_white() const { return references_.has_white(); }
  /// Needs a white. Throws InvalidInput.
  [[nodiscard]] std::pair<Calibration, WhiteCheck> calibration() const;

  [[nodiscard]] bool looks_for_panel() const { return finder_ && finder_->is_looking(); }
  /// Returns the panel that ended before this line, which is the white from now on.
  std::optional<v1::FoundPanel> look_at(std::uint64_t index, const LineView& line);
  /// Why there is no white yet.
  [[nodiscard]] std::string obstacle() const;

 private:
  LineFormat format_;
  std::optional<FramePlan> frame_;
  float saturation_level_;
  std::vector<int> window_;
  std::vector<double> wavelengths_nm_;
  v1::References references_;
  std::optional<PanelFinder> finder_;
};

}  // namespace unscatter::server
