#include "figures/skin_maps.h"

#include <algorithm>
#include <cmath>

#include "figures/chart.h"

namespace unscatter::figures {
namespace {

constexpr double kMargin = 24;
constexpr double kHeading = 76;
constexpr double kTitleHeight = 32;
constexpr double kBarRoom = 88;

void draw_map(Canvas& canvas, const MapPanel& panel, const Box& box,
              const std::vector<bool>& doubtful) {
  const MapStyle& style = panel.style;
  Image<float> scaled = panel.values;
  for (float& value : scaled.pixels) {
    value *= static_cast<float>(style.scale);
  }
  const Interval range =
      style.range
          ? Interval{.low = style.scale * style.range->low, .high = style.scale * style.range->high}
          : range_of(std::vector<double>(scaled.pixels.begin(), scaled.pixels.end()));
  draw_coloured(canvas, box, scaled, style.palette,
                {.label = style.unit, .range = range, .logarithmic = style.logarithmic},
                style.fades ? doubtful : std::vector<bool>());
}

}  // namespace

std::string to_png(const MapFigure& figure) {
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
  canvas.heading(figure.title, figure.subtitle);
  for (int i = 0; i < panels; ++i) {
    const auto [row, column] = std::div(i, columns);
    const Box box{.left = kMargin + column * (width + kBarRoom),
                  .top = kHeading + row * row_height + kTitleHeight,
                  .width = width,
                  .height = height};
    canvas.text(i == 0 ? "Colour photograph" : figure.maps[i - 1].style.title,
                {.x = box.left, .y = box.top - 9}, {.size = 16, .bold = true});
    if (i == 0) {
      canvas.draw(figure.photograph, box);
    } else {
      draw_map(canvas, figure.maps[i - 1], box, figure.doubtful);
    }
    canvas.frame(box, kFaintInk);
  }
  return canvas.png("skin maps");
}

}  // namespace unscatter::figures
