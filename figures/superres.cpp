#include "figures/superres.h"

#include <cmath>

#include <fmt/format.h>

#include "core/numerics/quantile.h"
#include "figures/chart.h"

namespace unscatter::figures {
namespace {

/// `width` x `height` of its blocks of `scale` x `scale`, about its centre.
Image<float> centre_of(const Image<float>& image, int scale, int width, int height) {
  Image<float> part{.width = width * scale, .height = height * scale};
  const int left = (image.width / scale - width) / 2 * scale;
  const int top = (image.height / scale - height) / 2 * scale;
  for (int row = top; row < top + part.height; ++row) {
    const auto first = image.pixels.begin() + row * image.width + left;
    part.pixels.insert(part.pixels.end(), first, first + part.width);
  }
  return part;
}

Interval middle_range_of(std::vector<float> values) {
  std::erase_if(values, [](float value) { return !std::isfinite(value); });
  return range_of(values.empty()
                      ? std::vector<double>()
                      : std::vector<double>{quantile(values, 0.005), quantile(values, 0.995)});
}

}  // namespace

std::string resolved_png(const std::string& title, const std::string& subtitle,
                         const Image<float>& before, const Image<float>& after, double aspect) {
  constexpr double kSide = 520;
  constexpr int kCentre = 48;
  const Scale greys{.range = middle_range_of(before.pixels)};
  const int scale = after.width / before.width;
  const int width = std::clamp(before.width / 3, 2, kCentre);
  const int height = std::clamp(before.height / 3, 2, kCentre);
  const auto box_of = [&](int columns, int rows) {
    const double shape = std::clamp(aspect * columns / rows, 0.2, 5.0);
    return Box{.width = std::round(kSide * std::min(shape, 1.0)),
               .height = std::round(kSide / std::max(shape, 1.0))};
  };
  const Box whole = box_of(before.width, before.height);
  const Box centre = box_of(width, height);

  Canvas canvas(static_cast<int>(2 * kSide) + 210,
                static_cast<int>(whole.height + centre.height) + 200);
  canvas.heading(title, subtitle);
  const auto draw = [&](const Image<float>& image, const std::string& name, Box box, int column,
                        double top) {
    box.left = 24 + column * (kSide + 90);
    box.top = top;
    canvas.text(name, {.x = box.left, .y = top - 10}, {.size = 16, .bold = true});
    draw_coloured(canvas, box, image, Palette::kGrey, greys);
  };
  draw(before, fmt::format("The first frame, {} × {}", before.width, before.height), whole, 0, 120);
  draw(after, fmt::format("Resolved, {} × {}", after.width, after.height), whole, 1, 120);
  draw(centre_of(before, 1, width, height), "Its centre", centre, 0, 175 + whole.height);
  draw(centre_of(after, scale, width, height), "Its centre", centre, 1, 175 + whole.height);
  return canvas.png("super-resolution");
}

}  // namespace unscatter::figures
