#include "cli/invert/scan_preview.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/format.h>

#include "cli/common/map_bands.h"
#include "wire/skin_lines.h"

namespace unscatter::cli {
namespace {

constexpr int kMaxColumns = 800;
constexpr int kMaxRows = 600;
constexpr std::uint32_t kDoubtful = v1::PIXEL_FLAG_MOSTLY_PRIOR | v1::PIXEL_FLAG_AT_AN_EDGE;

struct Rgba {
  figures::Srgb colour;
  std::uint8_t opacity;
};

Calibration calibration_of(const LineFormat& format, float saturation_level,
                           const std::optional<v1::References>& references) {
  if (!references) {
    return Calibration(format.samples());
  }
  return make_calibration(format, saturation_level, wire::from_wire(*references));
}

/// Fitted parameters are those that are followed by a standard deviation.
std::vector<int> shown_bands(const v1::StreamOpened& opened) {
  std::vector<int> bands = {0, 1, kOxygenBand, 3, kResidualBand};
  for (int i = 0; i + 1 < opened.other_maps_size(); ++i) {
    if (opened.other_maps(i + 1) == opened.other_maps(i) + "_sd") {
      bands.push_back(kFlagsBand + 1 + i);
    }
  }
  return bands;
}

}  // namespace

ScanPreview::ScanPreview(const ScanInput& input, const v1::StreamOpened& opened,
                         const std::optional<v1::References>& references, int first_line)
    : title_(input.scan.path.filename().string() +
             (input.scan.frames > 1
                  ? fmt::format(", frame {}", first_line / input.scan.frame_lines())
                  : "")),
      panels_(panels(opened)),
      shown_bands_(shown_bands(opened)),
      first_line_(first_line),
      pixels_(input.scan.format.pixels),
      columns_(columns_for(pixels_)),
      saturation_level_(input.scan.saturation_level),
      read_(input.scan.reader()),
      calibration_(calibration_of(input.scan.format, saturation_level_, references)),
      rows_{.lines_per_row = 1 + (std::max(input.scan.frame_lines() - 1, 0) / kMaxRows)} {
  std::vector<double> wavelengths;
  for (int band = 0; band < input.scan.format.bands; ++band) {
    if (!std::ranges::binary_search(opened.ignored_bands(), static_cast<std::uint32_t>(band))) {
      used_bands_.push_back(band);
      wavelengths.push_back(input.scan.wavelengths_nm[band]);
    }
  }
  const std::vector<LinearRgb> weights = colour_weights(wavelengths);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i].red != 0) {
      visible_bands_.push_back({.index = used_bands_[i], .weight = weights[i]});
    }
  }
}

std::vector<figures::MapPanel> ScanPreview::panels(const v1::StreamOpened& opened) {
  using enum figures::Palette;
  std::vector<figures::MapPanel> panels = {
      {.title = "Melanin (absorption at 694 nm)", .unit = "1/cm", .palette = kBrown},
      {.title = "Blood fraction", .unit = "%", .palette = kRed, .scale = 100, .fades = true},
      {.title = "Oxygen saturation", .unit = "%", .palette = kFlame, .scale = 100, .fades = true},
      {.title = "Reduced scattering (500 nm)", .unit = "1/cm", .palette = kSea},
      {.title = "Residual (RMS reflectance)", .unit = "%", .palette = kSea, .scale = 100}};
  const std::vector<int> bands = shown_bands(opened);
  const std::vector<std::string> names = map_names(opened);
  for (const int band : std::span(bands).subspan(panels.size())) {
    panels.push_back({.title = names[band], .palette = kSea});
  }
  return panels;
}

int ScanPreview::columns_for(int pixels) {
  return std::min(pixels, kMaxColumns);
}

CalibratedLine ScanPreview::calibrated(int line) const {
  return {.raw = read_(first_line_ + line),
          .calibration = calibration_.data(),
          .saturation_level = saturation_level_};
}

figures::Srgb ScanPreview::colour_of(const CalibratedLine& line, int pixel) const {
  LinearRgb colour;
  float reflectance = 0;
  for (const Band& band : visible_bands_) {
    // A dead band borrows from the one before it, and a saturated one is white.
    const float measured = line(pixel, band.index);
    reflectance = std::isnan(measured) ? reflectance : std::min(measured, 1.0F);
    colour.red += reflectance * band.weight.red;
    colour.green += reflectance * band.weight.green;
    colour.blue += reflectance * band.weight.blue;
  }
  return figures::to_srgb(colour);
}

void ScanPreview::add(const LineView& maps) {
  const std::scoped_lock lock(mutex_);
  const int line = lines_++;
  if (line % rows_.lines_per_row != 0) {
    return;
  }
  std::vector<std::uint32_t>& words = rows_.words;
  if (std::ssize(words) == kMaxRows * row_words()) {
    for (int row = 1; row < kMaxRows / 2; ++row) {
      std::copy_n(&words[2 * row * row_words()], row_words(), &words[row * row_words()]);
    }
    words.resize(words.size() / 2);
    rows_.lines_per_row *= 2;
  }
  const CalibratedLine raw = calibrated(line);
  for (int column = 0; column < columns_; ++column) {
    const int pixel = static_cast<int>(std::int64_t{column} * pixels_ / columns_);
    words.push_back(
        std::bit_cast<std::uint32_t>(Rgba{.colour = colour_of(raw, pixel), .opacity = 255}));
    words.push_back(flags_at(maps, pixel));
    for (const int band : shown_bands_) {
      words.push_back(
          std::bit_cast<std::uint32_t>(is_fitted_skin(maps, pixel) ? maps(pixel, band) : kNaN));
    }
  }
}

ScanPreview::Rows ScanPreview::rows_from(int first_row) const {
  const std::scoped_lock lock(mutex_);
  const std::ptrdiff_t first = std::min(first_row * row_words(), std::ssize(rows_.words));
  return {.lines_per_row = rows_.lines_per_row,
          .words = {rows_.words.begin() + first, rows_.words.end()}};
}

std::vector<float> ScanPreview::reflectance(int line, int pixel) const {
  const std::scoped_lock lock(mutex_);
  check_within("line", line, {.low = 0, .high = lines_ - 1.0});
  check_within("pixel", pixel, {.low = 0, .high = pixels_ - 1.0});
  const CalibratedLine raw = calibrated(line);
  std::vector<float> spectrum(raw.raw.format.bands, kNaN);
  for (const int band : used_bands_) {
    spectrum[band] = raw(pixel, band);
  }
  return spectrum;
}

std::string ScanPreview::picture() const {
  const std::scoped_lock lock(mutex_);
  const int height = static_cast<int>(std::ssize(rows_.words) / row_words());
  figures::MapFigure figure{
      .title = title_,
      .subtitle = fmt::format(
          "{} pixels x {} lines. Grey: not skin, or not fitted. Faded: the spectrum says little.",
          pixels_, lines_),
      .aspect = static_cast<double>(pixels_) / lines_,
      .photograph = {.width = columns_, .height = height},
      .maps = panels_};
  for (figures::MapPanel& panel : figure.maps) {
    panel.values = {.width = columns_, .height = height};
  }
  for (auto word = rows_.words.begin(); word != rows_.words.end();) {
    figure.photograph.pixels.push_back(std::bit_cast<Rgba>(*word++).colour);
    figure.doubtful.push_back((*word++ & kDoubtful) != 0);
    for (figures::MapPanel& panel : figure.maps) {
      panel.values.pixels.push_back(std::bit_cast<float>(*word++));
    }
  }
  return figures::to_png(figure);
}

}  // namespace unscatter::cli
