#include "cli/scan/pixel_references.h"

#include <cmath>

#include <fmt/format.h>

#include "core/base/check.h"

namespace unscatter::cli {
namespace {

struct WhiteTile {
  int left;
  int top;
  int right;  ///< Past the end.
  int bottom;
};

WhiteTile region_in(const formats::Cube& scan, const std::string& text, int least_width,
                    int least_height) {
  std::vector<int> numbers;
  for (const double number : parse_numbers("--white-region", text, ',', 4, "X,Y,W,H")) {
    numbers.push_back(static_cast<int>(
        whole_number("a number in --white-region", number, {.low = 0, .high = 1e9})));
  }
  const WhiteTile region{numbers[0], numbers[1], numbers[0] + numbers[2], numbers[1] + numbers[3]};
  const int lines = scan.lines > 0 ? scan.frame_lines() : scan.lines_present();
  if (region.right > scan.format.pixels || region.bottom > lines || numbers[2] < least_width ||
      numbers[3] < least_height) {
    throw InvalidInput(fmt::format(
        "--white-region is {}; expected at least {} x {} pixels within the picture of {} x {}",
        text, least_width, least_height, scan.format.pixels, lines));
  }
  return region;
}

}  // namespace

bool lines_differ(const formats::Cube& white) {
  const LineFormat format{.pixels = white.format.pixels, .bands = white.format.bands};
  const std::vector<float> mean = formats::mean_line(white, 0, white.frame_lines() - 1);
  const formats::Cube::Reader read = white.reader();
  // Noise is what neighbouring samples' departures from their means do not share.
  double departure = 0;
  double noise = 0;
  double signal = 0;
  double count = 0;
  for (int line = 0; line < white.frame_lines(); ++line) {
    const LineView samples = read(line);
    double before = kNaN;
    for (int i = 0; i < std::ssize(mean); ++i) {
      const double own = samples(i % format.pixels, i / format.pixels) - mean[i];
      if (std::isfinite(own - before) && (i % format.pixels > 0 || format.pixels == 1)) {
        departure += ((own * own) + (before * before)) / 2;
        noise += (own - before) * (own - before) / 2;
        signal += double{mean[i]} * mean[i];
        ++count;
      }
      before = own;
    }
  }
  constexpr double kLeastShare = 0.001;
  return departure - noise >
         std::max(noise * std::max(0.1, 6 / std::sqrt(count)), kLeastShare * kLeastShare * signal);
}

formats::Cube divided_by(const formats::Cube& scan, const formats::Cube& white,
                         const std::optional<formats::Cube>& dark, float saturation_level) {
  formats::Cube ratio = scan;
  const LineFormat format =
      ratio.format = {.pixels = scan.format.pixels, .bands = scan.format.bands};
  ratio.saturation_level = kInfinity;
  const auto dark_reader = [=]() -> formats::Cube::Reader {
    if (dark && dark->lines == scan.lines) {
      return dark->reader();
    }
    return [format, mean = dark ? formats::mean_line(*dark) : std::vector<float>(format.samples())](
               int /*line*/) { return LineView{.format = format, .data = mean.data()}; };
  };
  ratio.reader = [=]() -> formats::Cube::Reader {
    return [=, read_scan = scan.reader(), read_white = white.reader(), read_dark = dark_reader(),
            values = std::vector<float>(format.samples())](int line) mutable {
      const LineView counts = read_scan(line);
      const LineView bright = read_white(line);
      const LineView black = read_dark(line);
      for (int band = 0; band < format.bands; ++band) {
        for (int pixel = 0; pixel < format.pixels; ++pixel) {
          values[format.position(pixel, band)] =
              SampleCalibration::between(black(pixel, band), bright(pixel, band),
                                         std::min(saturation_level, white.saturation_level), 1)
                  .reflectance(counts(pixel, band), saturation_level);
        }
      }
      return LineView{.format = format, .data = values.data()};
    };
  };
  return ratio;
}

std::vector<float> white_in_region(const formats::Cube& scan, const std::string& region,
                                   const std::optional<FrameSettings::Mosaic>& mosaic,
                                   const LineView& dark) {
  const FrameSettings::Mosaic tile =
      mosaic.value_or(FrameSettings::Mosaic{.width = 1, .height = 1});
  const auto [left, top, right, bottom] =
      region_in(scan, region, std::max(tile.width, 1), std::max(tile.height, 1));
  const int columns = scan.format.pixels;
  const auto filter_of = [&](int x, int y, int band) {
    return (((band * tile.height) + (y % tile.height)) * tile.width) + (x % tile.width);
  };
  std::vector<double> sums(static_cast<std::size_t>(tile.width) * tile.height * scan.format.bands);
  std::vector<double> counts(sums.size());
  double saturated = 0;
  const formats::Cube::Reader read = scan.reader();
  for (int y = top; y < bottom; ++y) {
    const LineView line = read(y);
    const int first_dark = y % (dark.format.pixels / columns) * columns;
    for (int i = 0; i < (right - left) * scan.format.bands; ++i) {
      const int x = left + (i / scan.format.bands);
      const int band = i % scan.format.bands;
      const float light = line(x, band) - dark(first_dark + x, band);
      saturated += line(x, band) >= scan.saturation_level ? 1 : 0;
      if (line(x, band) < scan.saturation_level && std::isfinite(light)) {
        sums[filter_of(x, y, band)] += light;
        ++counts[filter_of(x, y, band)];
      }
    }
  }
  if (const double share = saturated / (right - left) / (bottom - top) / scan.format.bands;
      share > 0.01) {
    throw InvalidInput(fmt::format(
        "{:.0f}% of --white-region is saturated; expected a shorter exposure", 100 * share));
  }
  std::vector<float> white;
  for (int band = 0; band < dark.format.bands; ++band) {
    for (int pixel = 0; pixel < dark.format.pixels; ++pixel) {
      const int filter = filter_of(pixel % columns, pixel / columns, band);
      white.push_back(dark(pixel, band) + static_cast<float>(sums[filter] / counts[filter]));
    }
  }
  return white;
}

}  // namespace unscatter::cli
