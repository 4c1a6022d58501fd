#include "formats/pictures/png.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>

#include <fmt/format.h>
#include <png.h>

#include "core/base/error.h"

namespace unscatter::formats {
namespace {

constexpr std::int64_t kMostPngPixels = 1 << 26;

class PngDecoder {
 public:
  /// Reads the header. The bytes must outlive this.
  explicit PngDecoder(std::string_view bytes) : rest_(bytes) {
    if (!bytes.starts_with("\x89PNG")) {
      throw InvalidInput("it is not a PNG file");
    }
    png_set_read_fn(png(), &rest_, [](png_structp from, png_bytep to, std::size_t count) {
      auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(from));
      if (rest.copy(reinterpret_cast<char*>(to), count) != count) {
        png_error(from, "");
      }
      rest.remove_prefix(count);
    });
    png_read_info(png(), info());
  }

  [[nodiscard]] png_structp png() const { return handles_.png; }
  [[nodiscard]] png_infop info() const { return handles_.info; }
  [[nodiscard]] PictureSize size() const {
    return {.pixels = static_cast<int>(png_get_image_width(png(), info())),
            .lines = static_cast<int>(png_get_image_height(png(), info()))};
  }

  /// With the transformations that have been set.
  [[nodiscard]] std::vector<png_byte> decode() const {
    const auto [pixels, lines] = size();
    if (std::int64_t{pixels} * lines > kMostPngPixels) {
      throw InvalidInput(
          fmt::format("it is {} x {}; expected at most {} pixels", pixels, lines, kMostPngPixels));
    }
    const int passes = png_set_interlace_handling(png());
    png_read_update_info(png(), info());
    const std::size_t row_bytes = png_get_rowbytes(png(), info());
    std::vector<png_byte> bytes(row_bytes * lines);
    for (int row = 0; row < passes * lines; ++row) {
      png_read_row(png(), &bytes[row % lines * row_bytes], nullptr);
    }
    return bytes;
  }

 private:
  struct Handles {
    png_structp png = png_create_read_struct(
        PNG_LIBPNG_VER_STRING, nullptr,
        [](png_structp, png_const_charp) {
          throw InvalidInput("the PNG file is damaged or cut short");
        },
        [](png_structp, png_const_charp) {});
    png_infop info = png_create_info_struct(png);

    Handles() = default;
    Handles(const Handles&) = delete;
    Handles& operator=(const Handles&) = delete;
    ~Handles() { png_destroy_read_struct(&png, &info, nullptr); }
  };

  std::string_view rest_;
  Handles handles_;
};

/// Drawing programs save greys as colours too.
PngLabels labels_of_colours(const std::vector<Rgba>& colours) {
  PngLabels labels{.values = std::vector<std::uint32_t>(colours.size()),
                   .are_colours = std::ranges::any_of(colours, [](Rgba each) {
                     return each.opacity > 0 && (each.red != each.green || each.red != each.blue);
                   })};
  std::ranges::transform(colours, labels.values.begin(), [&](Rgba each) -> std::uint32_t {
    const int colour = (((each.red * 256) + each.green) * 256) + each.blue;
    const int label = labels.are_colours ? colour : each.red;
    return each.opacity > 0 ? label : 0;
  });
  return labels;
}

}  // namespace

PictureSize png_size(std::string_view png) {
  return PngDecoder(png).size();
}

std::vector<Rgba> png_colours(std::string_view png) {
  const PngDecoder decoder(png);
  png_set_expand(decoder.png());
  png_set_strip_16(decoder.png());
  png_set_gray_to_rgb(decoder.png());
  png_set_add_alpha(decoder.png(), 0xFF, PNG_FILLER_AFTER);
  const std::vector<png_byte> bytes = decoder.decode();
  std::vector<Rgba> colours(bytes.size() / sizeof(Rgba));
  std::memcpy(colours.data(), bytes.data(), bytes.size());
  return colours;
}

std::vector<float> png_greys(std::string_view png, PictureSize size) {
  if (const PictureSize own = png_size(png); own != size) {
    throw InvalidInput(fmt::format("it is {} x {}; expected {} x {}", own.pixels, own.lines,
                                   size.pixels, size.lines));
  }
  const std::vector<Rgba> colours = png_colours(png);
  std::vector<float> greys(colours.size());
  std::ranges::transform(colours, greys.begin(), [](Rgba each) {
    return static_cast<float>((each.red + each.green + each.blue) * each.opacity) / (3 * 255);
  });
  return greys;
}

PngLabels png_labels(std::string_view png) {
  const PngDecoder decoder(png);
  const int type = png_get_color_type(decoder.png(), decoder.info());
  if (type != PNG_COLOR_TYPE_GRAY && type != PNG_COLOR_TYPE_PALETTE) {
    return labels_of_colours(png_colours(png));
  }
  const std::size_t width = png_get_bit_depth(decoder.png(), decoder.info()) == 16 ? 2 : 1;
  png_set_packing(decoder.png());
  const std::vector<png_byte> bytes = decoder.decode();
  PngLabels labels{.values = std::vector<std::uint32_t>(bytes.size() / width)};
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    labels.values[i / width] = (256 * labels.values[i / width]) + bytes[i];
  }
  if (png_get_valid(decoder.png(), decoder.info(), PNG_INFO_tRNS) != 0) {
    std::ranges::transform(
        labels.values, png_colours(png), labels.values.begin(),
        [](std::uint32_t label, Rgba colour) { return colour.opacity > 0 ? label : 0; });
  }
  return labels;
}

}  // namespace unscatter::formats
