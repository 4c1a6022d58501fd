#include "figures/mcml.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include <fmt/format.h>

#include "figures/chart.h"

namespace unscatter::figures {
namespace {

using mcml::Profile;

/// How many bins along each axis are drawn.
struct Extent {
  std::size_t rings = 1;
  std::size_t depths = 1;
};

/// As far as the fluence stays within six decades of its peak on the axis.
Extent lit_extent(const mcml::Grid& grid, const std::vector<double>& fluence) {
  const double least =
      1e-6 * *std::max_element(fluence.begin(),
                               fluence.begin() + std::max<std::ptrdiff_t>(grid.depths - 1, 1));
  Extent extent;
  for (std::size_t ring = 0; ring < std::max<std::size_t>(grid.rings - 1, 1); ++ring) {
    for (std::size_t depth = 0; depth < std::max<std::size_t>(grid.depths - 1, 1); ++depth) {
      if (fluence[(ring * grid.depths) + depth] > least) {
        extent = {.rings = ring + 1, .depths = std::max(extent.depths, depth + 1)};
      }
    }
  }
  return extent;
}

void draw_reflectance(Canvas& canvas, const Box& area, const mcml::Grid& grid,
                      std::vector<double> reflectance, std::size_t rings) {
  reflectance.resize(rings);
  std::vector<double> radii(rings);
  for (std::size_t ring = 0; ring < rings; ++ring) {
    radii[ring] = (static_cast<double>(ring) + 0.5) * grid.dr_cm;
  }
  Chart(
      canvas, area, "Diffuse reflectance R(r)",
      {.label = "radius, cm", .range = {.low = 0, .high = static_cast<double>(rings) * grid.dr_cm}},
      {.label = "1/cm²", .range = range_of(reflectance, true), .logarithmic = true})
      .line(radii, reflectance, series_colour(0));
}

void draw_fluence(Canvas& canvas, const Box& area, const mcml::Run& run,
                  const std::vector<double>& fluence, Extent extent) {
  constexpr std::size_t kMostPixels = 2048;
  const std::size_t width = std::min(extent.rings, kMostPixels);
  const std::size_t height = std::min(extent.depths, kMostPixels);
  Image<float> image{.width = static_cast<int>(width), .height = static_cast<int>(height)};
  for (std::size_t row = 0; row < height; ++row) {
    for (std::size_t column = 0; column < width; ++column) {
      image.pixels.push_back(
          static_cast<float>(fluence[(column * extent.rings / width * run.grid.depths) +
                                     (row * extent.depths / height)]));
    }
  }
  const double peak = std::reduce(image.pixels.begin(), image.pixels.end(), 1e-30F, fmaxf);
  const double radius = static_cast<double>(extent.rings) * run.grid.dr_cm;
  const double bottom = static_cast<double>(extent.depths) * run.grid.dz_cm;
  Chart chart(canvas, area, "Fluence", {.label = "radius, cm", .range = {.low = 0, .high = radius}},
              {.label = "depth, cm", .range = {.low = bottom, .high = 0}});
  chart.map(image, Palette::kFlame,
            {.label = "1/cm²", .range = {.low = 1e-6 * peak, .high = peak}, .logarithmic = true});
  for (double depth = 0; const mcml::Layer& layer : run.layers) {
    depth += layer.thickness_cm;
    chart.line(std::array{0.0, radius}, std::array{depth, depth},
               {.red = 255, .green = 255, .blue = 255}, 0.5);
  }
}

struct Curve {
  std::string name;
  std::vector<double> values;
  std::vector<std::array<double, 2>> bars;  ///< Two standard errors to either side.
};
using Curves = std::vector<Curve>;

/// A curve for each detector that has the detail and took any light.
Curves curves_of(const mcml::Result& result, mcml::Detail detail) {
  Curves curves;
  for (std::size_t detector = 0; detector < result.details.size(); ++detector) {
    const auto found = result.details[detector].find(detail);
    if (found == result.details[detector].end()) {
      continue;
    }
    const std::string surface = detector == 0 ? "reflected" : "transmitted";
    Curve curve{.name = detector < 2 ? surface : fmt::format("fibre {}", detector - 1)};
    for (const mcml::Estimate& each : found->second) {
      curve.values.push_back(each.value);
      curve.bars.push_back(
          {each.value - 2 * each.standard_error, each.value + 2 * each.standard_error});
    }
    if (std::ranges::any_of(curve.values, [](double value) { return std::abs(value) > 0; })) {
      curves.push_back(std::move(curve));
    }
  }
  return curves;
}

void draw_curves(Canvas& canvas, const Box& area, const std::string& title, Scale along,
                 const std::vector<double>& x, Scale y, const Curves& curves) {
  constexpr std::size_t kMostInTheKey = 8;
  const bool has_dots = x.size() <= 40 || !std::ranges::is_sorted(x);
  const bool has_bars = has_dots && !y.logarithmic;
  std::vector<double> all;
  for (const Curve& curve : curves) {
    all.insert(all.end(), curve.values.begin(), curve.values.end());
    for (std::size_t i = 0; has_bars && i < x.size(); ++i) {
      all.insert(all.end(), curve.bars[i].begin(), curve.bars[i].end());
    }
  }
  y.range = range_of(all, y.logarithmic);
  along.range = range_of(x);
  Chart chart(canvas, area, title, std::move(along), std::move(y));
  const bool rises = curves[0].values.back() > curves[0].values.front() && has_bars;
  for (std::size_t number = 0; const Curve& curve : curves) {
    const Srgb colour = series_colour(number);
    if (std::ranges::is_sorted(x)) {
      chart.line(x, curve.values, colour);
    }
    if (has_dots) {
      chart.dots(x, curve.values, colour, 3);
    }
    for (std::size_t i = 0; has_bars && i < x.size(); ++i) {
      chart.line(std::array{x[i], x[i]}, curve.bars[i], colour, 1);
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
  Chart(canvas, area, title, scale("x, cm", grid.pixels_x), scale("y, cm", grid.pixels_y))
      .map(image, Palette::kFlame,
           {.label = "1/cm²", .range = {.low = 1e-5 * peak, .high = peak}, .logarithmic = true});
}

using Panel = std::function<void(Canvas&, const Box&)>;

/// For the outputs that only some runs have.
std::vector<Panel> further_panels(const mcml::Run& run, const mcml::Result& result) {
  std::vector<Panel> panels;
  const auto add_curves = [&](mcml::Detail detail, const char* title, const Scale& along,
                              const std::vector<double>& x, const Scale& y) {
    if (const Curves curves = curves_of(result, detail); !curves.empty()) {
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
  add_curves(mcml::Detail::kMeanPath, "Mean path", {.label = "layer", .counts = true},
             steps(1, 1, run.layers.size()), {.label = "cm"});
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

}  // namespace

void want_figure_profiles(mcml::Run& run) {
  run.profiles.add(Profile::kReflectanceR);
  run.profiles.add(Profile::kFluenceRz);
}

std::string mcml_png(const std::string& title, const mcml::Run& run, const mcml::Result& result) {
  const std::vector<double>& fluence = result.profiles.at(Profile::kFluenceRz);
  const Extent extent = lit_extent(run.grid, fluence);
  const std::vector<Panel> panels = further_panels(run, result);
  constexpr int kRowHeight = 436;
  Canvas canvas(1200, 520 + (kRowHeight * ((static_cast<int>(panels.size()) + 1) / 2)));
  canvas.heading(
      title,
      fmt::format("{} photons: diffuse reflectance {:.5f}, absorbed {:.5f}, transmitted {:.5f}",
                  result.photons, result.diffuse_reflectance.value, result.absorbed_fraction.value,
                  result.transmittance.value));
  draw_reflectance(canvas, {.left = 10, .top = 84, .width = 530, .height = 424}, run.grid,
                   result.profiles.at(Profile::kReflectanceR), extent.rings);
  draw_fluence(canvas, {.left = 550, .top = 84, .width = 570, .height = 424}, run, fluence, extent);
  for (int place = 0; const Panel& draw : panels) {
    const int row = 1 + (place / 2);
    draw(canvas, {.left = 10 + 600.0 * (place++ % 2),
                  .top = 84.0 + kRowHeight * row,
                  .width = 510,
                  .height = 424});
  }
  return canvas.png("Monte Carlo");
}

}  // namespace unscatter::figures
