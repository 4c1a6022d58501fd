#include "formats/regions/label_image.h"

#include <cmath>
#include <map>
#include <span>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "formats/cubes/cube.h"
#include "formats/pictures/png.h"

namespace unscatter::formats {
namespace {

using RunsByLabel = std::map<std::uint32_t, std::vector<PixelRun>>;

void add_label_runs(std::span<const std::uint32_t> labels, int line, RunsByLabel& runs) {
  for (int first = 0, end = 0; first < std::ssize(labels); first = end) {
    while (end < std::ssize(labels) && labels[end] == labels[first]) {
      ++end;
    }
    if (labels[first] != 0) {
      runs[labels[first]].push_back({.line = line, .first = first, .end = end});
    }
  }
  if (runs.size() > kMostRegions) {
    throw InvalidInput(fmt::format(
        "it has over {} different values, as a photograph has; expected one for each region",
        kMostRegions));
  }
}

std::vector<Region> labelled_regions(RunsByLabel runs, PictureSize size, bool are_colours) {
  if (runs.empty()) {
    throw InvalidInput("it is 0 throughout; expected a number above 0 for each region");
  }
  std::vector<Region> regions;
  for (auto& [label, own] : runs) {
    regions.push_back({.name = are_colours ? fmt::format("#{:06x}", label) : std::to_string(label),
                       .label = Region::Label{.image = size, .runs = std::move(own)}});
  }
  return regions;
}

std::vector<Region> regions_in_png(std::string_view png) {
  const PictureSize size = png_size(png);
  const PngLabels labels = png_labels(png);
  RunsByLabel runs;
  for (int line = 0; line < size.lines; ++line) {
    add_label_runs(
        std::span(labels.values).subspan(static_cast<std::size_t>(line) * size.pixels, size.pixels),
        line, runs);
  }
  return labelled_regions(std::move(runs), size, labels.are_colours);
}

std::vector<Region> regions_in_cube(const Cube& cube) {
  if (cube.format.bands != 1) {
    throw InvalidInput(fmt::format("it has {} bands; expected one", cube.format.bands));
  }
  const Cube::Reader read = cube.reader();
  std::vector<std::uint32_t> labels(cube.format.pixels);
  RunsByLabel runs;
  for (int line = 0; line < cube.lines; ++line) {
    const LineView values = read(line);
    for (int pixel = 0; pixel < cube.format.pixels; ++pixel) {
      const float value = values(pixel, 0);
      labels[pixel] =
          std::isnan(value) ? 0 : whole_number("a label", value, {.low = 0, .high = (1 << 24) - 1});
    }
    add_label_runs(labels, line, runs);
  }
  return labelled_regions(std::move(runs), {.pixels = cube.format.pixels, .lines = cube.lines},
                          false);
}

}  // namespace

std::vector<Region> read_label_image(const Path& path) {
  if (lower_case(path.extension().string()) == ".png") {
    const std::string png = read_bytes(path, kMostPngBytes);
    return in_context(path.string(), [&] { return regions_in_png(png); });
  }
  // The largest value of its type is a label like any other.
  const Cube cube = in_context(
      "a label image must be a PNG file, or one band of whole numbers",
      [&] { return open_cube(path, {.saturation_level = 1e30, .as_stored = true, .bands = 1}); });
  return in_context(path.string(), [&] { return regions_in_cube(cube); });
}

}  // namespace unscatter::formats
