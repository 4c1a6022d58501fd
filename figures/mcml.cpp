#include "figures/mcml.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "figures/chart.h"
#include "figures/mcml_outputs.h"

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
      fmt::format("{} photons: diffuse reflectance {:.5g}, absorbed {:.5g}, transmitted {:.5g}",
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
