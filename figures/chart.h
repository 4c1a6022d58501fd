// Plots with axes, for figures that are put together on a Canvas.
#pragma once

#include <optional>
#include <span>

#include "core/base/check.h"
#include "figures/canvas.h"

namespace unscatter::figures {

struct Scale {
  std::string label;
  Interval range{.low = 0, .high = 1};  ///< A linear one may run backward.
  bool logarithmic = false;
  bool counts = false;  ///< Only whole numbers are marked.

  /// From 0 at the range's low end to 1 at its high end.
  [[nodiscard]] double position(double value) const;

  /// The marks, and what is written at each.
  [[nodiscard]] std::vector<std::pair<double, std::string>> ticks() const;
};

/// A range with a little room around the finite values. A logarithmic one ignores those that are
/// not positive, and spans at most eight decades.
Interval range_of(std::span<const double> values, bool logarithmic = false);

/// One of a few colours that are told apart with any colour vision.
Srgb series_colour(std::size_t index);

/// A titled frame with two scales, which leaves room for them inside `area`.
class Chart {
 public:
  Chart(Canvas& canvas, const Box& area, const std::string& title, Scale x, Scale y);

  /// The part of `area` in which a chart's frame is `shape` times as wide as high. A very thin
  /// frame is widened, so that its scales stay legible.
  static Box area_for(const Box& area, double shape);

  [[nodiscard]] const Box& box() const { return box_; }

  /// The line breaks where a point lies outside the scales.
  void line(std::span<const double> x, std::span<const double> y, Srgb colour, double width = 1.8);
  void dots(std::span<const double> x, std::span<const double> y, Srgb colour, double radius = 1.8);
  /// Shades between two lines.
  void band(std::span<const double> x, std::span<const double> low, std::span<const double> high,
            Srgb colour);

  /// Fills the frame, and puts a colour bar to its right, for which the caller leaves 80 pixels.
  void map(const Image<float>& values, Palette palette, const Scale& colours);

  /// Adds a line to the key, at the frame's top right or top left.
  void key(const std::string& text, Srgb colour, bool on_the_right = true);

 private:
  [[nodiscard]] std::optional<Point> point(double x, double y) const;

  Canvas* canvas_;
  Box box_;
  Scale x_;
  Scale y_;
  int keys_ = 0;
};

/// Draws `values` into `box`, with a colour bar to its right. NaN is grey, or among greys blue.
/// The pixels that `faded` marks are drawn most of the way to that colour.
void draw_coloured(Canvas& canvas, const Box& box, const Image<float>& values, Palette palette,
                   const Scale& colours, const std::vector<bool>& faded = {});

}  // namespace unscatter::figures
