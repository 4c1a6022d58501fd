#pragma once

#include "core/imaging/measured_responses.h"
#include "core/skin/phantom/phantom.h"

namespace unscatter::skin {

/// Made-up responses of 4 x 4 Fabry-Perot filters behind a bandpass from 455 to 605 nm, with the
/// long tails and the leaks from their neighbours that such a sensor has.
MeasuredResponses phantom_responses();

/// A synthetic video: a Phantom's scene, sliding past a 12-bit sensor under those filters and a
/// vignetting lens. Thread-safe.
class MosaicPhantom {
 public:
  static constexpr int kTile = 4;

  /// The scene's pixels and lines are the sensor's. `bands` is not used. Throws InvalidInput.
  explicit MosaicPhantom(const Phantom::Options& options);

  /// The phantom whose scene this shows.
  [[nodiscard]] const Phantom& still() const { return still_; }
  /// The scene's line that a frame has in this row of the sensor. It moves on by a tile each frame.
  [[nodiscard]] int line_at(int frame, int row) const { return (row + (kTile * frame)) % rows_; }

  [[nodiscard]] std::vector<std::uint16_t> raw_frame(int frame) const;
  [[nodiscard]] const std::vector<std::uint16_t>& white() const { return white_; }
  [[nodiscard]] const std::vector<std::uint16_t>& dark() const { return dark_; }

 private:
  Phantom::Options options_;
  Phantom still_;
  int columns_;
  int rows_;
  std::vector<float> reflectance_;  ///< Through each pixel's filter.
  std::vector<std::uint16_t> white_;
  std::vector<std::uint16_t> dark_;
};

}  // namespace unscatter::skin
