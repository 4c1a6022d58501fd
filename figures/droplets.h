// Pictures of a droplet's optics and of its radius. Each function returns the bytes of a PNG file.
#pragma once

#include "core/droplets/camera/optics.h"
#include "figures/canvas.h"

namespace unscatter::figures {

/// A row of the figure: one colour.
struct OpticsRow {
  droplets::Colour colour;
  Image<float> azimuth_deg;
  Image<float> irradiance;
  Image<float> summed;  ///< Without pixels if there is none.
  std::vector<droplets::Spot<double>> outline;
};

std::string optics_png(const std::string& title, const std::string& subtitle,
                       const std::vector<OpticsRow>& rows);

/// Gathers radii in bounded memory, by keeping every second, fourth and so on of a long series.
class RadiusFigure {
 public:
  struct Sample {
    double time;
    double radius_nm;  ///< These two may be NaN.
    double ambiguity;
    bool is_flagged;
    bool is_moved;  ///< By a track.
  };

  void add(const Sample& sample);

  [[nodiscard]] std::string png(const std::string& title, const std::string& subtitle,
                                const std::string& time_label) const;

 private:
  std::vector<Sample> samples_;
  std::uint64_t added_ = 0;
  std::uint64_t stride_ = 1;
};

}  // namespace unscatter::figures
