#include "figures/chart.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/format.h>

namespace unscatter::figures {
namespace {

constexpr Srgb kGridLine{.red = 228, .green = 228, .blue = 232};
constexpr Srgb kNoValue{.red = 150, .green = 150, .blue = 150};
constexpr Srgb kNoGrey{.red = 70, .green = 110, .blue = 160};
constexpr int kBarSteps = 256;
/// What a chart's title and scales take of its area.
constexpr double kMarginAcross = 84;
constexpr double kMarginDown = 100;

/// Lines one pixel wide are sharp half-way between pixels.
double sharp(double coordinate) {
  return std::floor(coordinate) + 0.5;
}

}  // namespace

double Scale::position(double value) const {
  return logarithmic ? std::log(value / range.low) / std::log(range.high / range.low)
                     : (value - range.low) / (range.high - range.low);
}

std::vector<std::pair<double, std::string>> Scale::ticks() const {
  std::vector<double> values;
  if (logarithmic) {
    for (const double power : round_ticks(std::log10(range.low), std::log10(range.high), 9)) {
      if (std::abs(power - std::round(power)) < 1e-9) {
        values.push_back(std::pow(10, std::round(power)));
      }
    }
  }
  if (logarithmic && values.size() < 2 && range.high > 10 * range.low) {
    values.clear();
    const double decade = std::pow(10, std::floor(std::log10(range.low)));
    for (const double step : {1, 2, 5, 10, 20, 50, 100, 200, 500}) {
      if (range.contains(step * decade)) {
        values.push_back(step * decade);
      }
    }
  }
  if (values.size() < 2) {
    values = round_ticks(std::min(range.low, range.high), std::max(range.low, range.high), 6);
  }
  std::vector<std::pair<double, std::string>> marks;
  marks.reserve(values.size());
  for (const double value : values) {
    if (!counts || std::abs(value - std::round(value)) < 1e-9) {
      marks.emplace_back(value, fmt::format("{:.5g}", value));
    }
  }
  return marks;
}

Interval range_of(std::span<const double> values, bool logarithmic) {
  Interval range{.low = HUGE_VAL, .high = -HUGE_VAL};
  for (const double value : values) {
    if (std::isfinite(value) && (value > 0 || !logarithmic)) {
      range = {.low = std::min(range.low, value), .high = std::max(range.high, value)};
    }
  }
  if (range.low > range.high) {
    return {.low = logarithmic ? 0.1 : 0, .high = 1};
  }
  if (logarithmic) {
    return {.low = std::max(range.low, 1e-8 * range.high) / 1.3, .high = 1.3 * range.high};
  }
  const double room = 0.04 * std::max({range.high - range.low, 0.01 * std::abs(range.high), 1e-9});
  return {.low = range.low - room, .high = range.high + room};
}

Srgb series_colour(std::size_t index) {
  // Okabe and Ito's palette, without its yellow.
  constexpr auto kColours = std::to_array<Srgb>(
      {{0, 114, 178}, {213, 94, 0}, {0, 158, 115}, {204, 121, 167}, {230, 159, 0}, {86, 180, 233}});
  return kColours[index % kColours.size()];
}

Chart::Chart(Canvas& canvas, const Box& area, const std::string& title, Scale x, Scale y)
    : canvas_(&canvas),
      box_{.left = area.left + 64,
           .top = area.top + 52,
           .width = area.width - kMarginAcross,
           .height = area.height - kMarginDown},
      x_(std::move(x)),
      y_(std::move(y)) {
  canvas.text(title, {.x = box_.left, .y = area.top + 20}, {.size = 16, .bold = true});
  canvas.text(y_.label, {.x = box_.left, .y = box_.top - 9}, {.size = 13, .colour = kFaintInk});
  canvas.text(x_.label, {.x = box_.left + box_.width / 2, .y = box_.bottom() + 40},
              {.size = 13, .anchor = 0.5, .colour = kFaintInk});
  for (const auto& [value, text] : x_.ticks()) {
    const double at = sharp(box_.left + x_.position(value) * box_.width);
    canvas.line({{.x = at, .y = box_.top}, {.x = at, .y = box_.bottom() + 5}}, kGridLine);
    canvas.text(text, {.x = at, .y = box_.bottom() + 20}, {.size = 13, .anchor = 0.5});
  }
  for (const auto& [value, text] : y_.ticks()) {
    const double at = sharp(box_.bottom() - y_.position(value) * box_.height);
    canvas.line({{.x = box_.left - 5, .y = at}, {.x = box_.right(), .y = at}}, kGridLine);
    canvas.text(text, {.x = box_.left - 8, .y = at + 4}, {.size = 13, .anchor = 1});
  }
  canvas.frame(box_, kFaintInk);
}

Box Chart::area_for(const Box& area, double shape) {
  shape = std::clamp(shape, 0.5, 4.0);
  const double height = std::min(area.height - kMarginDown, (area.width - kMarginAcross) / shape);
  return {.left = area.left,
          .top = area.top,
          .width = std::round(shape * height) + kMarginAcross,
          .height = std::round(height) + kMarginDown};
}

std::optional<Point> Chart::point(double x, double y) const {
  constexpr Interval kInside{.low = -1e-9, .high = 1 + 1e-9};
  if (!kInside.contains(x_.position(x)) || !kInside.contains(y_.position(y))) {
    return std::nullopt;
  }
  return Point{.x = box_.left + x_.position(x) * box_.width,
               .y = box_.bottom() - y_.position(y) * box_.height};
}

void Chart::line(std::span<const double> x, std::span<const double> y, Srgb colour, double width) {
  std::vector<Point> stretch;
  for (std::size_t i = 0; i <= x.size(); ++i) {
    if (const std::optional<Point> at = i < x.size() ? point(x[i], y[i]) : std::nullopt) {
      stretch.push_back(*at);
      continue;
    }
    if (stretch.size() == 1) {
      canvas_->dot(stretch[0], width, colour);
    }
    canvas_->line(stretch, colour, width);
    stretch.clear();
  }
}

void Chart::dots(std::span<const double> x, std::span<const double> y, Srgb colour, double radius) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (const std::optional<Point> at = point(x[i], y[i])) {
      canvas_->dot(*at, radius, colour);
    }
  }
}

void Chart::band(std::span<const double> x, std::span<const double> low,
                 std::span<const double> high, Srgb colour) {
  std::vector<Point> lower;
  std::vector<Point> upper;
  for (std::size_t i = 0; i <= x.size(); ++i) {
    const std::optional<Point> from = i < x.size() ? point(x[i], low[i]) : std::nullopt;
    if (const std::optional<Point> to = from ? point(x[i], high[i]) : std::nullopt; from && to) {
      lower.push_back(*from);
      upper.push_back(*to);
      continue;
    }
    lower.insert(lower.end(), upper.rbegin(), upper.rend());
    canvas_->shade(std::exchange(lower, {}), colour);
    upper.clear();
  }
}

void Chart::map(const Image<float>& values, Palette palette, const Scale& colours) {
  draw_coloured(*canvas_, box_, values, palette, colours);
}

void Chart::key(const std::string& text, Srgb colour, bool on_the_right) {
  canvas_->text(
      text, {.x = on_the_right ? box_.right() - 10 : box_.left + 10, .y = box_.top + 18 * ++keys_},
      {.size = 13, .anchor = on_the_right ? 1.0 : 0.0, .colour = colour});
}

void draw_coloured(Canvas& canvas, const Box& box, const Image<float>& values, Palette palette,
                   const Scale& colours, const std::vector<bool>& faded) {
  Image<Srgb> bar{.width = 1, .height = kBarSteps};
  for (int step = kBarSteps - 1; step >= 0; --step) {
    bar.pixels.push_back(colour_at(palette, step / (kBarSteps - 1.0)));
  }
  const auto from_top = [&](double value) {
    return 1 - colours.position(std::clamp(value, colours.range.low, colours.range.high));
  };
  const Srgb missing = palette == Palette::kGrey ? kNoGrey : kNoValue;
  Image<Srgb> image{.width = values.width, .height = values.height};
  image.pixels.reserve(values.pixels.size());
  for (const float value : values.pixels) {
    image.pixels.push_back(std::isfinite(value)
                               ? bar.pixels[std::lround((kBarSteps - 1) * from_top(value))]
                               : missing);
  }
  const auto fade = [](std::uint8_t own, std::uint8_t other) {
    return static_cast<std::uint8_t>((own + 2 * other) / 3);
  };
  for (std::size_t i = 0; i < faded.size(); ++i) {
    if (Srgb& pixel = image.pixels[i]; faded[i]) {
      pixel = {fade(pixel.red, missing.red), fade(pixel.green, missing.green),
               fade(pixel.blue, missing.blue)};
    }
  }
  canvas.draw(image, box);

  const Box bar_box{.left = box.right() + 10, .top = box.top, .width = 14, .height = box.height};
  canvas.draw(bar, bar_box);
  canvas.frame(bar_box, kFaintInk);
  canvas.text(colours.label, {.x = bar_box.left, .y = box.top - 9},
              {.size = 13, .colour = kFaintInk});
  for (const auto& [value, text] : colours.ticks()) {
    const double y = sharp(box.top + from_top(value) * box.height);
    canvas.line({{.x = bar_box.right(), .y = y}, {.x = bar_box.right() + 5, .y = y}}, kFaintInk);
    canvas.text(text, {.x = bar_box.right() + 8, .y = y + 4}, {.size = 13});
  }
}

}  // namespace unscatter::figures
