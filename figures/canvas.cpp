#include "figures/canvas.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include <cairo.h>
#include <zlib.h>

#include "core/base/version.h"

namespace unscatter::figures {
namespace {

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;
using Face = std::unique_ptr<cairo_font_face_t, decltype(&cairo_font_face_destroy)>;
using Context = std::unique_ptr<cairo_t, decltype(&cairo_destroy)>;

void set_colour(cairo_t* pen, Srgb colour) {
  cairo_set_source_rgb(pen, colour.red / 255.0, colour.green / 255.0, colour.blue / 255.0);
}

Surface surface_over(std::vector<std::uint32_t>& words, int width, int height) {
  return {cairo_image_surface_create_for_data(reinterpret_cast<unsigned char*>(words.data()),
                                              CAIRO_FORMAT_RGB24, width, height,
                                              width * static_cast<int>(sizeof(std::uint32_t))),
          cairo_surface_destroy};
}

/// One invalid string spoils a cached font for good. Only a font's name is checked without harm.
std::string drawable(std::string text) {
  const Face trial(
      cairo_toy_font_face_create(text.c_str(), CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL),
      cairo_font_face_destroy);
  if (cairo_font_face_status(trial.get()) != CAIRO_STATUS_SUCCESS) {
    std::ranges::replace_if(text, [](unsigned char byte) { return byte > '~'; }, '?');
  }
  return text;
}

}  // namespace

struct Canvas::Cairo {
  Surface surface;
  Context pen{cairo_create(surface.get()), cairo_destroy};
};

Canvas::Canvas(int width, int height)
    : cairo_(std::make_unique<Cairo>(Surface(
          cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height), cairo_surface_destroy))) {
  cairo_set_source_rgb(cairo_->pen.get(), 1, 1, 1);
  cairo_paint(cairo_->pen.get());
}

Canvas::~Canvas() = default;

void Canvas::draw(const Image<Srgb>& image, const Box& box) {
  std::vector<std::uint32_t> words(image.pixels.size());
  std::ranges::transform(image.pixels, words.begin(), [](Srgb colour) {
    return (std::uint32_t{colour.red} << 16U) | (std::uint32_t{colour.green} << 8U) | colour.blue;
  });
  const Surface source = surface_over(words, image.width, image.height);
  cairo_t* pen = cairo_->pen.get();
  cairo_save(pen);
  cairo_translate(pen, box.left, box.top);
  cairo_scale(pen, box.width / image.width, box.height / image.height);
  cairo_set_source_surface(pen, source.get(), 0, 0);
  cairo_pattern_set_filter(cairo_get_source(pen), CAIRO_FILTER_NEAREST);
  cairo_paint(pen);
  cairo_restore(pen);
}

void Canvas::line(const std::vector<Point>& points, Srgb colour, double width) {
  cairo_t* pen = cairo_->pen.get();
  set_colour(pen, colour);
  cairo_set_line_width(pen, width);
  cairo_new_path(pen);
  for (const Point point : points) {
    cairo_line_to(pen, point.x, point.y);
  }
  cairo_stroke(pen);
}

void Canvas::shade(const std::vector<Point>& outline, Srgb colour) {
  cairo_t* pen = cairo_->pen.get();
  cairo_set_source_rgba(pen, colour.red / 255.0, colour.green / 255.0, colour.blue / 255.0, 0.16);
  cairo_new_path(pen);
  for (const Point point : outline) {
    cairo_line_to(pen, point.x, point.y);
  }
  cairo_fill(pen);
}

void Canvas::dot(Point at, double radius, Srgb colour) {
  cairo_t* pen = cairo_->pen.get();
  set_colour(pen, colour);
  cairo_new_path(pen);
  cairo_arc(pen, at.x, at.y, radius, 0, 2 * std::numbers::pi);
  cairo_fill(pen);
}

void Canvas::frame(const Box& box, Srgb colour) {
  cairo_t* pen = cairo_->pen.get();
  set_colour(pen, colour);
  cairo_set_line_width(pen, 1);
  cairo_rectangle(pen, box.left - 0.5, box.top - 0.5, box.width + 1, box.height + 1);
  cairo_stroke(pen);
}

void Canvas::text(const std::string& text, Point at, const TextStyle& style) {
  const std::string letters = drawable(text);
  cairo_t* pen = cairo_->pen.get();
  set_colour(pen, style.colour);
  cairo_select_font_face(pen, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL,
                         style.bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(pen, style.size);
  cairo_text_extents_t extents{};
  cairo_text_extents(pen, letters.c_str(), &extents);
  cairo_move_to(pen, at.x - style.anchor * extents.x_advance, at.y);
  cairo_show_text(pen, letters.c_str());
}

void Canvas::heading(const std::string& title, const std::string& subtitle) {
  text(title, {.x = 24, .y = 40}, {.size = 22, .bold = true});
  text(subtitle, {.x = 24, .y = 64}, {.colour = kFaintInk});
}

std::string Canvas::png(std::string_view subject) const {
  std::string png;
  const auto append = [](void* to, const unsigned char* bytes, unsigned count) {
    static_cast<std::string*>(to)->append(bytes, bytes + count);
    return CAIRO_STATUS_SUCCESS;
  };
  cairo_status_t status = cairo_status(cairo_->pen.get());
  if (status == CAIRO_STATUS_SUCCESS) {
    status = cairo_surface_write_to_png_stream(cairo_->surface.get(), append, &png);
  }
  if (status != CAIRO_STATUS_SUCCESS) {
    throw std::runtime_error(std::string("cannot draw a picture: ") +
                             cairo_status_to_string(status));
  }
  // A chunk has its length before it and its CRC after. This one follows the picture's header.
  constexpr std::size_t kHeaderBytes = 33;
  const std::string chunk = std::string(kPictureMark).append(": ").append(subject);
  const auto word = [](std::uint32_t value) {
    const auto bytes = std::bit_cast<std::array<char, 4>>(value);
    return std::string(bytes.rbegin(), bytes.rend());
  };
  const std::vector<Bytef> bytes(chunk.begin(), chunk.end());
  return png.insert(kHeaderBytes,
                    word(chunk.size() - 4) + chunk + word(crc32(0, bytes.data(), bytes.size())));
}

std::vector<double> round_ticks(double low, double high, int most) {
  const double least_step = (high - low) / most;
  const double decade = std::pow(10, std::floor(std::log10(least_step)));
  double step = 10 * decade;
  for (const double multiple : {5, 2, 1}) {
    step = multiple * decade >= least_step ? multiple * decade : step;
  }
  std::vector<double> ticks;
  const double first = std::ceil(low / step - 1e-9);
  for (int i = 0; i <= most && (first + i) * step <= high + 1e-9 * step; ++i) {
    ticks.push_back((first + i) * step + 0.0);  // Adding zero turns -0 into 0.
  }
  return ticks;
}

}  // namespace unscatter::figures
