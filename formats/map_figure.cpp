#include "formats/map_figure.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace unscatter::formats {
namespace {

constexpr double kMargin = 24;
constexpr double kHeading = 76;
constexpr double kTitleHeight = 32;
constexpr double kBarRoom = 88;
constexpr int kBarSteps = 256;
constexpr Srgb kNoValue{.red = 150, .green = 150, .blue = 150};

struct Range {
  double low;
  double high;
};

Range usual_range(const MapPanel& panel) {
  std::vector<float> values = panel.values.pixels;
  std::erase_if(values, [](float value) { return !std::isfinite(value); });
  if (values.empty()) {
    return {.low = 0, .high = 1};
  }
  const auto ranked = [&](std::ptrdiff_t rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return panel.scale * values[rank];
  };
  const std::ptrdiff_t tail = std::ssize(values) / 400;
  const Range range{.low = ranked(tail), .high = ranked(std::ssize(values) - 1 - tail)};
  // A map of one value, such as a fixed parameter's, still needs a bar with a length.
  const double least = std::max(0.02 * std::abs(range.high), 1e-6);
  return range.high - range.low >= least ? range
                                         : Range{.low = range.low, .high = range.low + least};
}

void draw_map(Canvas& canvas, const MapPanel& panel, const Box& box) {
  Image<Srgb> bar{.width = 1, .height = kBarSteps};
  for (int step = kBarSteps - 1; step >= 0; --step) {
    bar.pixels.push_back(colour_at(panel.palette, step / (kBarSteps - 1.0)));
  }
  const Range range = usual_range(panel);
  const auto from_top = [&](double value) {
    return std::clamp((range.high - value) / (range.high - range.low), 0.0, 1.0);
  };

  Image<Srgb> image{.width = panel.values.width, .height = panel.values.height};
  image.pixels.reserve(panel.values.pixels.size());
  for (const float value : panel.values.pixels) {
    image.pixels.push_back(
        std::isfinite(value)
            ? bar.pixels[std::lround((kBarSteps - 1) * from_top(panel.scale * value))]
            : kNoValue);
  }
  canvas.draw(image, box);

  const Box bar_box{.left = box.right() + 10, .top = box.top, .width = 14, .height = box.height};
  canvas.draw(bar, bar_box);
  canvas.frame(bar_box, kFaintInk);
  canvas.text(panel.unit, {.x = bar_box.left, .y = box.top - 9}, {.size = 13, .colour = kFaintInk});
  for (const double tick : round_ticks(range.low, range.high, 6)) {
    const double y = std::round(box.top + from_top(tick) * box.height) + 0.5;
    canvas.line({{.x = bar_box.right(), .y = y}, {.x = bar_box.right() + 5, .y = y}}, kFaintInk);
    canvas.text(fmt::format("{:.4g}", tick), {.x = bar_box.right() + 8, .y = y + 4}, {.size = 13});
  }
}

}  // namespace

void save_png(const MapFigure& figure, const Path& path) {
  // Panels have the same area whatever their shape, and wide ones stand in fewer columns.
  constexpr double kPanelArea = 190'000;
  const double aspect = std::clamp(figure.aspect, 0.3, 4.0);
  const double width = std::round(std::sqrt(kPanelArea * aspect));
  const double height = std::round(width / aspect);
  const int panels = static_cast<int>(figure.maps.size()) + 1;
  const int columns = aspect > 1.5 ? 2 : 3;
  const int rows = (panels + columns - 1) / columns;
  const double row_height = kTitleHeight + height + 12;

  Canvas canvas(static_cast<int>(kMargin + columns * (width + kBarRoom)),
                static_cast<int>(kHeading + rows * row_height + kMargin / 2));
  canvas.text(figure.title, {.x = kMargin, .y = 40}, {.size = 22, .bold = true});
  canvas.text(figure.subtitle, {.x = kMargin, .y = 64}, {.colour = kFaintInk});
  for (int i = 0; i < panels; ++i) {
    const auto [row, column] = std::div(i, columns);
    const Box box{.left = kMargin + column * (width + kBarRoom),
                  .top = kHeading + row * row_height + kTitleHeight,
                  .width = width,
                  .height = height};
    canvas.text(i == 0 ? "Colour photograph" : figure.maps[i - 1].title,
                {.x = box.left, .y = box.top - 9}, {.size = 16, .bold = true});
    if (i == 0) {
      canvas.draw(figure.photograph, box);
    } else {
      draw_map(canvas, figure.maps[i - 1], box);
    }
    canvas.frame(box, kFaintInk);
  }
  canvas.save_png(path);
}

}  // namespace unscatter::formats
