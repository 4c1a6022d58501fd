#include "cli/scan_preview.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "cli/map_bands.h"

namespace unscatter::cli {
namespace {

constexpr int kMaxColumns = 800;
constexpr int kMaxRows = 400;

skin::Calibration calibration_of(const LineFormat& format, float saturation_level,
                                 const std::optional<v1::References>& references) {
  if (!references) {
    return skin::Calibration(format.samples());
  }
  const auto view = [&](const v1::Samples& samples) {
    return LineView{.format = {.pixels = format.pixels, .bands = format.bands},
                    .data = samples.data().data()};
  };
  return skin::make_calibration(
      format, saturation_level,
      {.white = view(references->white()),
       .dark = references->has_dark() ? std::optional(view(references->dark())) : std::nullopt,
       .panel_reflectance = {references->panel_reflectance().begin(),
                             references->panel_reflectance().end()}});
}

/// In the order of kShownBands.
std::vector<formats::MapPanel> panels() {
  using enum formats::Palette;
  return {{.title = "Melanin (absorption at 694 nm)", .unit = "1/cm", .palette = kBrown},
          {.title = "Blood fraction", .unit = "%", .palette = kRed, .scale = 100},
          {.title = "Oxygen saturation", .unit = "%", .palette = kFlame, .scale = 100},
          {.title = "Reduced scattering (500 nm)", .unit = "1/cm", .palette = kSea},
          {.title = "Residual (RMS reflectance)", .unit = "%", .palette = kSea, .scale = 100}};
}

}  // namespace

ScanPreview::ScanPreview(const formats::EnviReader& scan, const v1::StreamOpened& opened,
                         const std::optional<v1::References>& references)
    : pixels_(scan.header().samples),
      lines_(scan.header().lines),
      saturation_level_(opened.setup().saturation_level()),
      calibration_(calibration_of(scan.format(), saturation_level_, references)) {
  std::vector<double> wavelengths;
  for (int band = 0; band < scan.header().bands; ++band) {
    if (!std::ranges::binary_search(opened.ignored_bands(), static_cast<std::uint32_t>(band))) {
      bands_.push_back({.index = band});
      wavelengths.push_back(scan.header().wavelengths_nm[band]);
    }
  }
  const std::vector<LinearRgb> weights = colour_weights(wavelengths);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    bands_[i].weight = weights[i];
  }
  std::erase_if(bands_, [](const Band& band) { return band.weight.red == 0; });

  const int width = std::min(pixels_, kMaxColumns);
  const int height = std::min(lines_, kMaxRows);
  const auto size = static_cast<std::size_t>(width) * height;
  figure_ = {
      .title = scan.file().header_path.filename().string(),
      .subtitle = fmt::format("{} pixels x {} lines. Grey: not fitted.", pixels_, lines_),
      .aspect = static_cast<double>(pixels_) / lines_,
      .photograph = {.width = width, .height = height, .pixels = std::vector<formats::Srgb>(size)},
      .maps = panels()};
  for (formats::MapPanel& panel : figure_.maps) {
    panel.values = {.width = width, .height = height, .pixels = std::vector(size, kNaN)};
  }
}

std::optional<int> ScanPreview::row_of(int line) const {
  const auto row = [&](std::int64_t at) { return at * figure_.photograph.height / lines_; };
  const bool first_of_row = line == 0 || row(line - 1) != row(line);
  return first_of_row ? std::optional(static_cast<int>(row(line))) : std::nullopt;
}

int ScanPreview::pixel_of(int column) const {
  return static_cast<int>(std::int64_t{column} * pixels_ / figure_.photograph.width);
}

formats::Srgb ScanPreview::colour_of(const skin::CalibratedLine& line, int pixel) const {
  LinearRgb colour;
  float reflectance = 0;
  for (const Band& band : bands_) {
    // A dead band borrows from the one before it, and a saturated one is white.
    const float measured = line(pixel, band.index);
    reflectance = std::isnan(measured) ? reflectance : std::min(measured, 1.0F);
    colour.red += reflectance * band.weight.red;
    colour.green += reflectance * band.weight.green;
    colour.blue += reflectance * band.weight.blue;
  }
  return formats::to_srgb(colour);
}

void ScanPreview::add_raw(int line, const LineView& raw) {
  if (const std::optional<int> row = row_of(line)) {
    const skin::CalibratedLine calibrated{
        .raw = raw, .calibration = calibration_.data(), .saturation_level = saturation_level_};
    formats::Image<formats::Srgb>& image = figure_.photograph;
    for (int column = 0; column < image.width; ++column) {
      image.pixels[(*row * image.width) + column] = colour_of(calibrated, pixel_of(column));
    }
  }
}

void ScanPreview::add_maps(int line, const LineView& maps) {
  if (const std::optional<int> row = row_of(line)) {
    for (std::size_t panel = 0; panel < kShownBands.size(); ++panel) {
      formats::Image<float>& image = figure_.maps[panel].values;
      for (int column = 0; column < image.width; ++column) {
        const int pixel = pixel_of(column);
        const bool fitted = !std::isnan(maps(pixel, 0));
        image.pixels[(*row * image.width) + column] =
            fitted ? maps(pixel, kShownBands[panel]) : kNaN;
      }
    }
  }
}

}  // namespace unscatter::cli
