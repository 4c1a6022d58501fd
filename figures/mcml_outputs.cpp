#include "figures/mcml_outputs.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "figures/chart.h"

namespace unscatter::figures {
namespace {

using mcml::Profile;

struct Curve {
  std::string name;
  std::vector<double> values;
  // Two standard errors to either side.
  std::vector<double> lows;
  std::vector<double> highs;
};
using Curves = std::vector<Curve>;

std::string name_of(const mcml::Run& run, std::size_t detector) {
  if (detector < 2) {
    return detector == 0 ? "reflected" : "transmitted";
  }
  const mcml::Fibre& fibre = run.fibres[detector - 2];
  return fmt::format("fibre {} at {:g} cm{}", detector - 1, fibre.distance_cm,
                     fibre.below ? " below" : "");
}

/// A curve for each detector that has the detail and took any light.
Curves curves_of(const mcml::Run& run, const mcml::Result& result, mcml::Detail detail) {
  // A phase that is less sure is mostly noise, and would flatten the others.
  constexpr double kWidestPhaseError = 0.3;
  Curves curves;
  for (std::size_t detector = 0; detector < result.details.size(); ++detector) {
    const auto found = result.details[detector].find(detail);
    if (found == result.details[detector].end()) {
      continue;
    }
    Curve curve{.name = name_of(run, detector)};
    if (detail == mcml::Detail::kMeanPath) {
      curve.name +=
          fmt::format(": {:.2g} cm deep",
                      result.details[detector].at(mcml::Detail::kMeanGreatestDepth)[0].value);
    }
    for (const mcml::Estimate& each : found->second) {
      const bool is_noise =
          detail == mcml::Detail::kPhase && each.standard_error > kWidestPhaseError;
      const double value = is_noise ? kNaN : each.value;
      curve.values.push_back(value);
      curve.lows.push_back(value - 2 * each.standard_error);
      curve.highs.push_back(value + 2 * each.standard_error);
    }
    if (std::ranges::any_of(curve.values, [](double value) { return std::abs(value) > 0; })) {
      curves.push_back(std::move(curve));
    }
  }
  return curves;
}

std::vector<double> clamped(std::vector<double> values, Interval range) {
  for (double& value : values) {
    value = std::clamp(value, range.low, range.high);
  }
  return values;
}

void draw_curves(Canvas& canvas, const Box& area, const std::string& title, Scale along,
                 const std::vector<double>& x, Scale y, const Curves& curves) {
  constexpr std::size_t kMostInTheKey = 8;
  const bool has_dots = x.size() <= 40 || !std::ranges::is_sorted(x);
  const bool has_bars = has_dots && !y.logarithmic;
  std::vector<double> all;
  for (const Curve& curve : curves) {
    all.insert(all.end(), curve.values.begin(), curve.values.end());
    if (has_bars) {
      all.insert(all.end(), curve.lows.begin(), curve.lows.end());
      all.insert(all.end(), curve.highs.begin(), curve.highs.end());
    }
  }
  y.range = range_of(all, y.logarithmic);
  along.range = range_of(x);
  Chart chart(canvas, area, title, std::move(along), y);
  const bool rises = curves[0].values.back() > curves[0].values.front() && has_bars;
  for (std::size_t number = 0; const Curve& curve : curves) {
    const Srgb colour = series_colour(number);
    if (!has_bars) {
      chart.band(x, clamped(curve.lows, y.range), clamped(curve.highs, y.range), colour);
    }
    if (std::ranges::is_sorted(x)) {
      chart.line(x, curve.values, colour);
    }
    if (has_dots) {
      chart.dots(x, curve.values, colour, 3);
    }
    for (std::size_t i = 0; has_bars && i < x.size(); ++i) {
      chart.line(std::array{x[i], x[i]}, std::array{curve.lows[i], curve.highs[i]}, colour, 1);
    }
    if (number++ < kMostInTheKey) {
      chart.key(curve.name, colour, /*on_the_right=*/!rises);
    }
  }
}

void draw_surface(Canvas& canvas, const Box& area, const std::string& title, const mcml::Grid& grid,
                  const std::vector<double>& map) {
  constexpr std::size_t kMostPixels = 2048;
  const std::size_t width = std::min(grid.pixels_x, kMostPixels);
  const std::size_t height = std::min(grid.pixels_y, kMostPixels);
  Image<float> image{.width = static_cast<int>(width), .height = static_cast<int>(height)};
  for (std::size_t row = height; row-- > 0;) {
    for (std::size_t column = 0; column < width; ++column) {
      image.pixels.push_back(static_cast<float>(
          map[(row * grid.pixels_y / height * grid.pixels_x) + (column * grid.pixels_x / width)]));
    }
  }
  const auto scale = [&](const char* label, std::uint64_t pixels) {
    const double half = grid.pixel_cm * static_cast<double>(pixels) / 2;
    return Scale{.label = label, .range = {.low = -half, .high = half}};
  };
  const double peak = std::ranges::max(map);
  const double shape = static_cast<double>(grid.pixels_x) / static_cast<double>(grid.pixels_y);
  Chart(canvas, Chart::area_for(area, shape), title, scale("x, cm", grid.pixels_x),
        scale("y, cm", grid.pixels_y))
      .map(image, Palette::kFlame,
           {.label = "1/cm²", .range = {.low = 1e-5 * peak, .high = peak}, .logarithmic = true});
}

}  // namespace

std::vector<Panel> further_panels(const mcml::Run& run, const mcml::Result& result) {
  std::vector<Panel> panels;
  const auto add_curves = [&](mcml::Detail detail, const char* title, const Scale& along,
                              const std::vector<double>& x, const Scale& y) {
    if (const Curves curves = curves_of(run, result, detail); !curves.empty()) {
      panels.emplace_back([=](Canvas& canvas, const Box& area) {
        draw_curves(canvas, area, title, along, x, y, curves);
      });
    }
  };
  const auto steps = [](double first, double step, std::size_t count) {
    std::vector<double> values(count);
    std::ranges::generate(values, [&, i = 0]() mutable { return first + step * i++; });
    return values;
  };
  add_curves(mcml::Detail::kMeanPath, "Mean path, and sampling depth",
             {.label = "layer", .counts = true}, steps(1, 1, run.layers.size()), {.label = "cm"});
  if (const std::optional<mcml::TimeBins>& time = run.details.time) {
    add_curves(mcml::Detail::kTimeOfFlight, "Time of flight", {.label = "time, ps"},
               steps(time->start_ps + time->step_ps / 2, time->step_ps, time->count),
               {.label = "share in each bin", .logarithmic = true});
  }
  const std::vector<double>& frequencies = run.details.spatial_frequencies_per_cm;
  add_curves(mcml::Detail::kAmplitude, "Amplitude by spatial frequency", {.label = "cycles/cm"},
             frequencies, {.label = "share"});
  if (run.beam.is_oblique()) {
    add_curves(mcml::Detail::kPhase, "Phase by spatial frequency", {.label = "cycles/cm"},
               frequencies, {.label = "rad"});
  }
  for (const auto& each : {std::pair(Profile::kReflectanceXy, "Diffuse reflectance"),
                           std::pair(Profile::kTransmittanceXy, "Transmittance")}) {
    if (run.profiles.has(each.first) && std::ranges::max(result.profiles.at(each.first)) > 0) {
      panels.emplace_back([&, each](Canvas& canvas, const Box& area) {
        draw_surface(canvas, area, each.second, run.grid, result.profiles.at(each.first));
      });
    }
  }
  return panels;
}

}  // namespace unscatter::figures
