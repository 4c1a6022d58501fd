#include "core/droplets/frame_plan.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/parallel.h"

namespace unscatter::droplets {
namespace {

/// True for each pixel that has a marked one within `reach` rows and columns.
std::vector<bool> near_any(std::vector<bool> marked, Mosaic mosaic, int reach) {
  const auto spread = [&](int lines, int line_stride, int length, int stride) {
    std::vector<bool> near(marked.size());
    for (int line = 0; line < lines; ++line) {
      int last = -2 * reach - 1;
      for (int i = 0; i < length + reach; ++i) {
        last = i < length && marked[line * line_stride + i * stride] ? i : last;
        if (i >= reach) {
          near[line * line_stride + (i - reach) * stride] = i - last <= 2 * reach;
        }
      }
    }
    marked = std::move(near);
  };
  spread(mosaic.rows, mosaic.columns, mosaic.columns, 1);
  spread(mosaic.columns, 1, mosaic.rows, mosaic.columns);
  return marked;
}

/// Diffraction and glare reach a little beyond the rays of any colour.
std::vector<bool> lit_pixels(const std::vector<PixelMap>& maps, Mosaic mosaic) {
  constexpr int kGlarePixels = 12;
  std::vector<bool> lit(maps.front().irradiance.size());
  for (std::size_t pixel = 0; pixel < lit.size(); ++pixel) {
    lit[pixel] =
        std::ranges::any_of(maps, [&](const PixelMap& map) { return map.irradiance[pixel] > 0; });
  }
  return near_any(std::move(lit), mosaic, kGlarePixels);
}

class ColourPlanner {
 public:
  ColourPlanner(const Colour& colour, const PixelMap& map, Mosaic mosaic,
                const FrameSettings& settings)
      : colour_(&colour),
        map_(&map),
        mosaic_(mosaic),
        settings_(&settings),
        angles_(map.irradiance.size()) {
    for (std::size_t pixel = 0; pixel < angles_.size(); ++pixel) {
      angles_[pixel] = static_cast<float>(
          colour.scattering_angle_deg(map.azimuth_deg[pixel], map.elevation_deg[pixel]));
    }
  }

  ColourPlan plan(const std::vector<bool>& lit) && {
    plan_.channel = colour_->channel;
    choose_pixels();
    if (!settings_->background) {
      choose_unlit(lit);
    }
    lay_windows();
    find_response();
    if (!settings_->dark.empty()) {
      find_dark();
    }
    return std::move(plan_);
  }

 private:
  static constexpr int kLeastPixels = 100;

  [[nodiscard]] bool is_masked(std::size_t pixel) const {
    return !settings_->mask.empty() && settings_->mask[pixel] == 0;
  }

  void choose_pixels() {
    // The shadow's edge is neither sharp nor exactly known.
    constexpr int kEdgePixels = 3;
    std::vector<bool> dark(angles_.size());
    std::vector<bool> unwanted(angles_.size());
    for (std::size_t pixel = 0; pixel < dark.size(); ++pixel) {
      dark[pixel] = map_->irradiance[pixel] == 0;
      unwanted[pixel] = is_masked(pixel);
    }
    dark = near_any(std::move(dark), mosaic_, kEdgePixels);
    unwanted = near_any(std::move(unwanted), mosaic_, 1);  // Demosaicing would draw on them.
    int bright = 0;
    for (int pixel = 0; pixel < std::ssize(dark); ++pixel) {
      bright += dark[pixel] ? 0 : 1;
      if (!dark[pixel] && !unwanted[pixel] &&
          colour_->elevation_deg.contains(map_->elevation_deg[pixel])) {
        plan_.pixels.push_back(pixel);
      }
    }
    if (plan_.pixels.size() < kLeastPixels) {
      throw InvalidInput(fmt::format(
          "the mask of the {} channel is empty: {} pixels lie well inside the light, and the mask "
          "and elevation_deg leave {} of them; expected at least {}",
          colour_->name(), bright, plan_.pixels.size(), kLeastPixels));
    }
    std::ranges::sort(plan_.pixels, {},
                      [&](int pixel) { return std::pair(angles_[pixel], pixel); });
    for (const int pixel : plan_.pixels) {
      plan_.pixel_angles_deg.push_back(angles_[pixel]);
    }
  }

  void choose_unlit(const std::vector<bool>& lit) {
    std::vector<std::int32_t> all;
    for (int pixel = 0; pixel < std::ssize(lit); ++pixel) {
      if (!lit[pixel] && mosaic_.channel(pixel) == plan_.channel) {
        all.push_back(pixel);
      }
    }
    if (all.size() < kLeastPixels) {
      throw InvalidInput(
          "the light fills the sensor, which leaves no place to measure the background; expected "
          "its level, in counts");
    }
    const std::size_t count = std::min<std::size_t>(all.size(), MeasureBackground::kMostPixels);
    for (std::size_t i = 0; i < count; ++i) {
      plan_.unlit.push_back(all[i * all.size() / count]);
    }
  }

  /// How much of the scattering angle lies across a pixel.
  [[nodiscard]] float width_of(int pixel) const {
    const auto slope = [&](int stride, int place, int count) {
      const int before = place > 0 ? 1 : 0;
      const int after = place + 1 < count ? 1 : 0;
      return (angles_[pixel + after * stride] - angles_[pixel - before * stride]) /
             static_cast<float>(before + after);
    };
    return std::hypot(slope(1, pixel % mosaic_.columns, mosaic_.columns),
                      slope(mosaic_.columns, pixel / mosaic_.columns, mosaic_.rows));
  }

  void lay_windows() {
    const std::vector<float>& angles = plan_.pixel_angles_deg;
    const auto place_of = [&](double angle) {
      return static_cast<std::int32_t>(std::ranges::lower_bound(angles, angle) - angles.begin());
    };
    // The outermost pixels are too few for a window of their own.
    const double first = angles[angles.size() / 1000];
    step_ = (angles[angles.size() - 1 - angles.size() / 1000] - first) / (kDiagramAngles - 1);
    if (step_ < 1e-4) {
      throw InvalidInput(
          fmt::format("the {} pixels in use span only {:.2g} degrees of scattering angle; expected "
                      "a wider mask",
                      colour_->name(), step_ * kDiagramAngles));
    }
    for (int i = 0; i < kDiagramAngles; ++i) {
      const double centre = plan_.angles_deg.emplace_back(first + i * step_);
      const int nearest = std::min<int>(place_of(centre), std::ssize(angles) - 1);
      const double half_width =
          std::max({settings_->smoothing_deg, step_, 0.6 * width_of(plan_.pixels[nearest])});
      plan_.windows.push_back({.first = place_of(centre - half_width),
                               .end = place_of(centre + half_width),
                               .centre_deg = static_cast<float>(centre),
                               .half_width_deg = static_cast<float>(half_width)});
    }
  }

  /// Calls `visit(pixel, weight)` for the raw pixels that a window draws on.
  template <class Visit>
  void for_each_source(const Window& window, Visit visit) const {
    for (int i = window.first; i < window.end; ++i) {
      const double weight = window.weight(plan_.pixel_angles_deg[i]) / 4;
      for (const int source : mosaic_.sources(plan_.pixels[i], plan_.channel)) {
        visit(source, weight);
      }
    }
  }

  void find_response() {
    constexpr double kLongestReach = 64;
    std::vector<float> widths(angles_.size());
    float widest = 0;
    for (int pixel = 0; pixel < std::ssize(widths); ++pixel) {
      widths[pixel] = width_of(pixel);
    }
    for (const int pixel : plan_.pixels) {
      widest = std::max(widest, widths[pixel]);
    }
    const double blur =
        std::ranges::max(plan_.windows, {}, &Window::half_width_deg).half_width_deg + 1.5 * widest;
    const int reach = static_cast<int>(std::min(std::ceil(blur / step_), kLongestReach));
    plan_.response = {.reach = reach,
                      .weights = std::vector<float>((2 * reach + 1) * kDiagramAngles)};

    for (int i = 0; i < kDiagramAngles; ++i) {
      Window& window = plan_.windows[i];
      std::vector<double> seen(2 * reach + 2);
      double total = 0;
      for_each_source(window, [&](int pixel, double weight) {
        const double light = weight * map_->irradiance[pixel];
        total += light;
        // Two-point Gauss quadrature across the pixel, each point shared by the nearest angles.
        for (const double side : {-0.2887, 0.2887}) {
          const double away = (angles_[pixel] + side * widths[pixel] - window.centre_deg) / step_;
          const double place = reach + std::clamp<double>(away, -std::min(reach, i),
                                                          std::min(reach, kDiagramAngles - 1 - i));
          const auto below = static_cast<int>(place);
          seen[below] += light / 2 * (below + 1 - place);
          seen[below + 1] += light / 2 * (place - below);
        }
      });
      window.correction = total > 0 ? static_cast<float>(1 / total) : kNaN;
      for (int tap = 0; total > 0 && tap <= 2 * reach; ++tap) {
        plan_.response.weights[tap * kDiagramAngles + i] = static_cast<float>(seen[tap] / total);
      }
    }
  }

  void find_dark() {
    const std::vector<float>& dark = settings_->dark;
    double level = settings_->background.value_or(0);
    for (const int pixel : plan_.unlit) {
      level += dark[pixel] / static_cast<double>(plan_.unlit.size());
    }
    for (Window& window : plan_.windows) {
      double sum = 0;
      for_each_source(window,
                      [&](int pixel, double weight) { sum += weight * (dark[pixel] - level); });
      window.dark = static_cast<float>(sum * window.correction);
    }
  }

  const Colour* colour_;
  const PixelMap* map_;
  Mosaic mosaic_;
  const FrameSettings* settings_;
  std::vector<float> angles_;  ///< Each pixel's scattering angle.
  double step_ = 0;            ///< Between the diagram's angles.
  ColourPlan plan_;
};

}  // namespace

void check(const FrameSettings& settings, const Sensor& sensor) {
  const Interval counts{.low = 0, .high = static_cast<double>(full_scale(settings.packing))};
  check_within("smoothing_deg", settings.smoothing_deg, {.low = 0, .high = 2});
  check_within("saturation_level", settings.saturation_level.value_or(1),
               {.low = 1, .high = counts.high});
  check_within("background", settings.background.value_or(0), counts);
  for (const auto& [name, values] :
       {std::pair("mask", &settings.mask), std::pair("dark", &settings.dark)}) {
    if (!values->empty() && std::ssize(*values) != sensor.pixels()) {
      throw InvalidInput(fmt::format("{} has {} pixels; expected the sensor's {} x {}", name,
                                     values->size(), sensor.columns, sensor.rows));
    }
  }
  for (const float value : settings.dark) {
    check_within("a pixel of dark", value, counts);
  }
}

void FramePlan::lend_angles_to(Theory& theory) const {
  for (std::size_t i = 0; i < colours.size(); ++i) {
    theory.colours[i].angles_deg = colours[i].angles_deg;
    theory.colours[i].response = colours[i].response;
  }
}

FramePlan plan_frames(const Optics& optics, const std::vector<PixelMap>& maps,
                      const FrameSettings& settings) {
  FramePlan plan{
      .mosaic = optics.sensor.mosaic(),
      .packing = settings.packing,
      .saturation_level = settings.saturation_level.value_or(full_scale(settings.packing)),
      .background = static_cast<float>(settings.background.value_or(0)),
      .colours = std::vector<ColourPlan>(maps.size())};
  const std::vector<bool> lit = lit_pixels(maps, plan.mosaic);
  for_each_in_parallel(std::ssize(maps), [&](int i) {
    plan.colours[i] = ColourPlanner(optics.colours[i], maps[i], plan.mosaic, settings).plan(lit);
  });
  return plan;
}

}  // namespace unscatter::droplets
