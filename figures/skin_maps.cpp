#include "figures/skin_maps.h"

#include <algorithm>
#include <cmath>

#include "core/numerics/quantile.h"
#include "figures/chart.h"

namespace unscatter::figures {
namespace {

constexpr double kMargin = 24;
constexpr double kHeading = 76;
constexpr double kTitleHeight = 32;
constexpr double kBarRoom = 88;

Interval usual_range(const MapPanel& panel, const std::vector<bool>& doubtful) {
  std::vector<float> values;
  std::vector<float> sure;
  for (std::size_t i = 0; i < panel.values.pixels.size(); ++i) {
    if (const float value = panel.values.pixels[i]; std::isfinite(value)) {
      values.push_back(value);
      if (doubtful.empty() || !doubtful[i]) {
        sure.push_back(value);
      }
    }
  }
  if (4 * sure.size() > values.size()) {
    values = std::move(sure);
  }
  if (values.empty()) {
    return {.low = 0, .high = 1};
  }
  const std::size_t tail = values.size() / 400;
  const Interval range{.low = panel.scale * order_statistic(values, tail),
                       .high = panel.scale * order_statistic(values, values.size() - 1 - tail)};
  // A map of one value, such as a fixed parameter's, still needs a bar with a length.
  const double least = std::max(0.02 * std::abs(range.high), 1e-6);
  return range.high - range.low >= least ? range
                                         : Interval{.low = range.low, .high = range.low + least};
}

void draw_map(Canvas& canvas, const MapPanel& panel, const Box& box,
              const std::vector<bool>& doubtful) {
  Image<float> scaled = panel.values;
  for (float& value : scaled.pixels) {
    value *= static_cast<float>(panel.scale);
  }
  draw_coloured(canvas, box, scaled, panel.palette,
                {.label = panel.unit, .range = usual_range(panel, doubtful)},
                panel.fades ? doubtful : std::vector<bool>());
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
    canvas.text(i == 0 ? "Colour photograph" : figure.maps[i - 1].title,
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
