#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/arrays/stored_array.h"
#include "formats/arrays/tiff_file.h"

namespace unscatter::formats {
namespace {

/// The pages of a stack have two axes, and a page has its samples in planes or side by side.
enum TiffAxis : std::uint8_t { kOuterPage, kInnerPage, kPlane, kRow, kColumn, kSample, kTiffAxes };

template <class Value>
Value tiff_field(TIFF* file, std::uint32_t tag) {
  Value value{};
  TIFFGetFieldDefaulted(file, tag, &value);
  return value;
}

struct TiffPage {
  Shape shape;  ///< Of each TiffAxis.
  int bits;
  int format;

  explicit TiffPage(TIFF* file)
      : shape{1,
              1,
              1,
              tiff_field<std::uint32_t>(file, TIFFTAG_IMAGELENGTH),
              tiff_field<std::uint32_t>(file, TIFFTAG_IMAGEWIDTH),
              1},
        bits(tiff_field<std::uint16_t>(file, TIFFTAG_BITSPERSAMPLE)),
        format(tiff_field<std::uint16_t>(file, TIFFTAG_SAMPLEFORMAT)) {
    const bool in_planes =
        tiff_field<std::uint16_t>(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    shape[in_planes ? kPlane : kSample] = tiff_field<std::uint16_t>(file, TIFFTAG_SAMPLESPERPIXEL);
  }

  bool operator==(const TiffPage&) const = default;

  [[nodiscard]] NumberType type() const {
    if (bits % 8 != 0 || format < SAMPLEFORMAT_UINT || format > SAMPLEFORMAT_IEEEFP) {
      throw InvalidInput(
          fmt::format("its samples have {} bits; expected real numbers of 8, 16, 32 or 64", bits));
    }
    return {.kind = std::array{'u', 'i', 'f'}.at(format - SAMPLEFORMAT_UINT), .bytes = bits / 8};
  }
};

/// The length of the pages' outer axis, as tifffile, ImageJ or OME describe it.
std::int64_t outer_pages(std::string_view description, std::int64_t pages) {
  const auto number_after = [&](std::string_view key) -> std::int64_t {
    const std::size_t at = description.find(key);
    std::int64_t number = 1;
    if (at != std::string_view::npos) {
      std::from_chars(description.data() + at + key.size(), description.data() + description.size(),
                      number);
    }
    return number;
  };
  const std::int64_t frames = std::max({std::int64_t{1}, number_after("\"shape\": ["),
                                        number_after("frames="), number_after("SizeT=\"")});
  if (number_after("images=") > pages || matches("*\"truncated\": true*", description)) {
    throw InvalidInput(
        "it lists only the first of its pages, as ImageJ does past 4 GB; expected a BigTIFF, or a "
        "file for each frame");
  }
  if (pages % frames != 0) {
    return 1;
  }
  return is_any_of(description, {"*\"XYTCZ\"*", "*\"XYTZC\"*", "*\"XYZTC\"*"}) ? pages / frames
                                                                               : frames;
}

class TiffReader {
 public:
  TiffReader(const Path& path, std::vector<std::uint64_t> pages, Shape shape, NumberType type)
      : file_(open_tiff_file(path, "rm")),
        pages_(std::move(pages)),
        shape_(std::move(shape)),
        type_(type) {}

  /// The box has every TiffAxis.
  void read(const Box& box, std::span<float> values) {
    const std::int64_t plane = strides_of(box.count)[kPlane];
    for_each_index(box.count, kRow, [&](const Shape& index) {
      const auto at = [&](TiffAxis axis) { return box.start[axis] + index[axis]; };
      if (!file_ ||
          TIFFSetSubDirectory(
              file_.get(), pages_[(at(kOuterPage) * shape_[kInnerPage]) + at(kInnerPage)]) == 0) {
        throw InvalidInput("a page is damaged");
      }
      read_plane(box, static_cast<std::uint16_t>(at(kPlane)), values.first(plane));
      values = values.subspan(plane);
    });
  }

 private:
  /// A strip or a tile.
  struct Piece {
    std::int64_t top;
    std::int64_t left;
    std::int64_t height;
    std::int64_t width;
  };

  void read_plane(const Box& box, std::uint16_t plane, std::span<float> values) {
    TIFF* const file = file_.get();
    const bool is_tiled = TIFFIsTiled(file) != 0;
    Piece piece{
        .height = std::min<std::int64_t>(
            tiff_field<std::uint32_t>(file, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP),
            is_tiled ? INT32_MAX : shape_[kRow]),
        .width = is_tiled ? tiff_field<std::uint32_t>(file, TIFFTAG_TILEWIDTH) : shape_[kColumn]};
    const double bytes = 1.0 * static_cast<double>(piece.height) *
                         static_cast<double>(piece.width * shape_[kSample] * type_.bytes);
    if (bytes < 1 || bytes > (1 << 30)) {
      throw InvalidInput("a strip or a tile is empty, or has over 1 GiB");
    }
    bytes_.resize(static_cast<std::size_t>(bytes));
    for (piece.top = box.start[kRow] / piece.height * piece.height;
         piece.top < box.start[kRow] + box.count[kRow]; piece.top += piece.height) {
      for (piece.left = 0; piece.left < shape_[kColumn]; piece.left += piece.width) {
        const auto x = static_cast<std::uint32_t>(piece.left);
        const auto y = static_cast<std::uint32_t>(piece.top);
        const tmsize_t got = is_tiled
                                 ? TIFFReadEncodedTile(file, TIFFComputeTile(file, x, y, 0, plane),
                                                       bytes_.data(), std::ssize(bytes_))
                                 : TIFFReadEncodedStrip(file, TIFFComputeStrip(file, y, plane),
                                                        bytes_.data(), std::ssize(bytes_));
        if (got <
            std::ssize(bytes_) / piece.height * std::min(piece.height, shape_[kRow] - piece.top)) {
          throw InvalidInput(
              "its data is damaged or cut short, or is compressed in an unknown way");
        }
        copy_out(piece, box, values);
      }
    }
  }

  void copy_out(const Piece& piece, const Box& box, std::span<float> values) const {
    const auto [top, left] = std::pair(box.start[kRow], box.start[kColumn]);
    const std::int64_t samples = box.count[kSample];
    const std::int64_t first = std::max(piece.left, left);
    const std::int64_t end = std::min(piece.left + piece.width, left + box.count[kColumn]);
    const std::int64_t together = samples == shape_[kSample] ? end - first : 1;
    for (std::int64_t y = std::max(piece.top, top);
         y < std::min(piece.top + piece.height, top + box.count[kRow]); ++y) {
      for (std::int64_t x = first; x < end; x += together) {
        const std::int64_t from =
            ((((y - piece.top) * piece.width) + x - piece.left) * shape_[kSample]) +
            box.start[kSample];
        type_.to_floats(&bytes_[from * type_.bytes],
                        values.subspan((((y - top) * box.count[kColumn]) + x - left) * samples,
                                       together * samples));
      }
    }
  }

  std::shared_ptr<TIFF> file_;
  std::vector<std::uint64_t> pages_;  ///< Where each is.
  Shape shape_;
  NumberType type_;
  std::vector<std::byte> bytes_;
};

/// Without thumbnails.
std::vector<std::uint64_t> full_pages(TIFF* file, const TiffPage& first) {
  std::vector<std::uint64_t> pages;
  for (bool more = true; more; more = TIFFReadDirectory(file) != 0) {
    if ((tiff_field<std::uint32_t>(file, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0) {
      if (TiffPage(file) != first) {
        throw InvalidInput(
            fmt::format("page {} has another size or type than the first; expected one stack",
                        pages.size() + 1));
      }
      pages.push_back(TIFFCurrentDirOffset(file));
    }
    if (TIFFLastDirectory(file) != 0) {
      return pages;
    }
  }
  throw InvalidInput(fmt::format("it is damaged or cut short after page {}", pages.size()));
}

}  // namespace

StoredArray open_tiff(const Path& path) {
  const std::shared_ptr<TIFF> file = open_tiff_file(path, "rm");
  if (!file) {
    throw InvalidInput("it is damaged or cut short");
  }
  const TiffPage first(file.get());
  const char* text = "";
  TIFFGetField(file.get(), TIFFTAG_IMAGEDESCRIPTION, &text);
  const std::string description = text;
  const std::vector<std::uint64_t> pages = full_pages(file.get(), first);
  Shape whole = first.shape;
  whole[kOuterPage] = outer_pages(description, std::ssize(pages));
  whole[kInnerPage] = std::ssize(pages) / whole[kOuterPage];

  StoredArray array{.type = first.type()};
  std::vector<int> shown;
  for (int axis = 0; axis < kTiffAxes; ++axis) {
    if (whole[axis] != 1 || axis == kRow || axis == kColumn) {
      shown.push_back(axis);
      array.shape.push_back(whole[axis]);
    }
  }
  array.reader = [=, type = array.type]() -> StoredArray::Reader {
    return [shown, reader = std::make_shared<TiffReader>(path, pages, whole, type)](
               const Box& box, std::span<float> values) {
      Box full{.start = Shape(kTiffAxes, 0), .count = Shape(kTiffAxes, 1)};
      for (std::size_t i = 0; i < shown.size(); ++i) {
        full.start[shown[i]] = box.start[i];
        full.count[shown[i]] = box.count[i];
      }
      reader->read(full, values);
    };
  };
  return array;
}

}  // namespace unscatter::formats
