#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "figures/colour_map.h"

namespace unscatter::figures {

/// In pixels from the top left.
struct Point {
  double x;
  double y;
};

struct Box {
  double left;
  double top;
  double width;
  double height;

  [[nodiscard]] double right() const { return left + width; }
  [[nodiscard]] double bottom() const { return top + height; }
};

/// Rows from the top.
template <class Pixel>
struct Image {
  int width = 0;
  int height = 0;
  std::vector<Pixel> pixels;
};

inline constexpr Srgb kInk{.red = 32, .green = 32, .blue = 36};
inline constexpr Srgb kFaintInk{.red = 110, .green = 110, .blue = 116};

struct TextStyle {
  double size = 14;
  bool bold = false;
  double anchor = 0;  ///< Where along the text its point is: 0 at the left end, 1 at the right.
  Srgb colour = kInk;
};

/// A white picture to draw on.
class Canvas {
 public:
  Canvas(int width, int height);
  ~Canvas();

  /// Stretched to the box, without blurring its pixels.
  void draw(const Image<Srgb>& image, const Box& box);
  void line(const std::vector<Point>& points, Srgb colour, double width = 1);
  /// Tints the inside of a closed outline.
  void shade(const std::vector<Point>& outline, Srgb colour);
  void dot(Point at, double radius, Srgb colour);
  void frame(const Box& box, Srgb colour);

  /// `at` is on the baseline. Bytes that are not UTF-8 are drawn as question marks.
  void text(const std::string& text, Point at, const TextStyle& style = {});

  /// Takes the top 76 pixels.
  void heading(const std::string& title, const std::string& subtitle);

  /// The bytes of a PNG file.
  /// The file names its `subject`, by which a command knows its own earlier pictures.
  [[nodiscard]] std::string png(std::string_view subject) const;

 private:
  struct Cairo;
  std::unique_ptr<Cairo> cairo_;
};

/// At most about `most` round numbers from `low` to `high`, to mark on an axis.
std::vector<double> round_ticks(double low, double high, int most);

}  // namespace unscatter::figures
