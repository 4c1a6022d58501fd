// All that can be worked out about a camera's frames before the first arrives.
#pragma once

#include "core/droplets/camera/pixel_map.h"
#include "core/droplets/mie/theory.h"
#include "core/droplets/reduction.h"

namespace unscatter::droplets {

inline constexpr int kDiagramAngles = 700;

struct FrameSettings {
  Packing packing;
  /// Half the base of the triangle that smooths a diagram. It is widened where pixels are sparse.
  double smoothing_deg = 0.1;
  std::optional<unsigned> saturation_level;  ///< The packing's full scale unless given.
  /// In counts. Unless it is given, each frame's is measured where no light comes.
  std::optional<double> background;
  /// These are empty, or have a value for each pixel.
  std::vector<float> mask;  ///< Pixels where it is 0 are left out.
  std::vector<float> dark;  ///< A mean frame without a droplet, for stray light.
};

/// Throws InvalidInput.
void check(const FrameSettings& settings, const Sensor& sensor);

struct ColourPlan {
  Channel channel;
  std::vector<std::int32_t> pixels;  ///< Those in use, by rising scattering angle.
  std::vector<float> pixel_angles_deg;
  std::vector<std::int32_t> unlit;  ///< Where the background is measured, if it is.
  std::vector<Window> windows;
  std::vector<double> angles_deg;
  Response response;  ///< The blur of the pixels, the demosaicing and the smoothing.
};

struct FramePlan {
  Mosaic mosaic;
  Packing packing;
  unsigned saturation_level;
  float background;  ///< For colours that do not measure it.
  std::vector<ColourPlan> colours;

  /// Gives each colour of a theory this camera's angles and response.
  void lend_angles_to(Theory& theory) const;

  [[nodiscard]] std::size_t frame_bytes() const { return mosaic.frame_bytes(); }
};

/// `optics` and `settings` must be checked. Throws InvalidInput, as for an empty mask.
FramePlan plan_frames(const Optics& optics, const std::vector<PixelMap>& maps,
                      const FrameSettings& settings);

}  // namespace unscatter::droplets
