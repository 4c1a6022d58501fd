#include "cli/study/pictures.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/map_bands.h"
#include "cli/study/map_styles.h"
#include "formats/pictures/png.h"

namespace unscatter::cli {
namespace {

int rows_present(const MappedScan& scan, const Window& window) {
  const int lines = scan.lines_present() - scan.first_line(window.frame);
  int rows = 0;
  while (rows < window.grid.lines && window.line(rows) < lines) {
    ++rows;
  }
  return rows;
}

figures::Image<figures::Srgb> sample_thumbnail(const MappedScan& scan, const Window& window) {
  const formats::Path path = scan.facts().folder / kThumbnail;
  if (!exists(path)) {
    return {};
  }
  const std::string png = formats::read_bytes(path, formats::kMostPngBytes);
  const auto [columns, rows] = formats::png_size(png);
  const std::vector<formats::Rgba> colours = formats::png_colours(png);
  figures::Image<figures::Srgb> image{.width = window.grid.pixels, .height = window.grid.lines};
  for (int row = 0; row < image.height; ++row) {
    const std::int64_t start = std::int64_t{window.line(row)} * rows / scan.size().lines * columns;
    for (int column = 0; column < image.width; ++column) {
      const formats::Rgba seen =
          colours[start + (std::int64_t{window.pixel(column)} * columns / scan.size().pixels)];
      image.pixels.push_back({.red = seen.red, .green = seen.green, .blue = seen.blue});
    }
  }
  return image;
}

/// The four main maps, the residual, and the further fitted ones: those with a standard deviation.
std::vector<int> pictured_bands(const std::vector<std::string>& maps) {
  std::vector<int> bands = {0, 1, kOxygenBand, 3, kResidualBand};
  for (int band = kFlagsBand + 1; band + 1 < std::ssize(maps); ++band) {
    if (maps[band + 1] == maps[band] + "_sd") {
      bands.push_back(band);
    }
  }
  return bands;
}

}  // namespace

SampledMaps sample_maps(const MappedScan& scan, const Window& window, std::span<const int> bands) {
  const int rows = rows_present(scan, window);
  SampledMaps sampled;
  sampled.maps.assign(bands.size(), {.width = window.grid.pixels, .height = rows});
  const MappedScan::Lines read(scan);
  for (int row = 0; row < rows; ++row) {
    const LineView maps = read(scan.first_line(window.frame) + window.line(row));
    for (int column = 0; column < window.grid.pixels; ++column) {
      const int pixel = window.pixel(column);
      sampled.doubtful.push_back(is_doubtful(maps, pixel));
      for (std::size_t i = 0; i < bands.size(); ++i) {
        sampled.maps[i].pixels.push_back(is_fitted_skin(maps, pixel) ? maps(pixel, bands[i])
                                                                     : kNaN);
      }
    }
  }
  return sampled;
}

figures::Image<figures::Srgb> sample_photograph(const MappedScan& scan, const Window& window) {
  if (scan.spectra() == nullptr) {
    return sample_thumbnail(scan, window);
  }
  figures::Image<figures::Srgb> image{.width = window.grid.pixels,
                                      .height = rows_present(scan, window)};
  ScanReflectance::Lines lines(*scan.spectra());
  for (int row = 0; row < image.height; ++row) {
    lines.read(scan.first_line(window.frame) + window.line(row));
    for (int column = 0; column < image.width; ++column) {
      image.pixels.push_back(figures::to_srgb(lines.colour(window.pixel(column))));
    }
  }
  return image;
}

ScanPictures draw_pictures(const MappedScan& scan, const Json& run) {
  constexpr PictureSize kFinest{.pixels = 800, .lines = 600};
  const ScanFacts& facts = scan.facts();
  const bool is_video = facts.frames > 1;
  const PictureSize size{.pixels = facts.size.pixels,
                         .lines = is_video ? facts.size.lines : scan.lines_present()};
  const Window window{.frame = (scan.lines_present() / size.lines) - 1,
                      .size = size,
                      .grid = {.pixels = std::min(size.pixels, kFinest.pixels),
                               .lines = std::min(size.lines, kFinest.lines)}};
  const std::vector<int> bands = pictured_bands(facts.maps);
  SampledMaps sampled = sample_maps(scan, window, bands);
  figures::MapFigure figure{
      .title = facts.name + (is_video ? fmt::format(", frame {}", window.frame) : ""),
      .subtitle = fmt::format(
          "{} pixels x {} lines. Grey: not skin, or not fitted. Faded: the spectrum says little.",
          size.pixels, size.lines),
      .aspect = static_cast<double>(size.pixels) / size.lines,
      .photograph = sample_photograph(scan, window),
      .doubtful = std::move(sampled.doubtful)};
  for (std::size_t i = 0; i < bands.size(); ++i) {
    figure.maps.push_back(
        {.style = style_of(facts.maps[bands[i]], run), .values = std::move(sampled.maps[i])});
  }
  figures::Canvas thumbnail(window.grid.pixels, window.grid.lines);
  thumbnail.draw(
      figure.photograph,
      {.left = 0, .top = 0, .width = 1.0 * window.grid.pixels, .height = 1.0 * window.grid.lines});
  return {.maps = figures::to_png(figure), .thumbnail = thumbnail.png(kThumbnailSubject)};
}

}  // namespace unscatter::cli
