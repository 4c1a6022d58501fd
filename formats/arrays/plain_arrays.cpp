// Formats that are a header and then the bare numbers: NumPy's .npy and TIVITA's .dat.
#include <algorithm>
#include <array>
#include <memory>
#include <numeric>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"
#include "formats/arrays/stored_array.h"

namespace unscatter::formats {
namespace {

struct PlainData {
  std::int64_t offset;
  bool big_endian;
};

class PlainReader {
 public:
  PlainReader(const Path& path, const StoredArray& array, PlainData data)
      : stream_(open_input(path)),
        strides_(strides_of(array.shape)),
        type_(array.type),
        data_(data) {}

  void read(const Box& box, std::span<float> values) {
    // One read takes in as many axes as it can without long gaps.
    constexpr std::int64_t kLongestGap = 2048;
    constexpr std::int64_t kLongestRead = 1 << 20;
    std::size_t outer = strides_.size() - 1;
    std::int64_t extent = box.count.back();
    for (; outer > 0; --outer) {
      const std::int64_t longer = extent + ((box.count[outer - 1] - 1) * strides_[outer - 1]);
      if (longer > extent &&
          (strides_[outer - 1] - extent > kLongestGap || longer > kLongestRead)) {
        break;
      }
      extent = longer;
    }
    const auto place = [&](const Shape& index) {
      return std::inner_product(index.begin(), index.end(), strides_.begin(), std::int64_t{0});
    };
    Shape inner = box.count;
    std::fill_n(inner.begin(), outer, 1);
    for_each_index(box.count, outer, [&](const Shape& corner) {
      fetch(place(box.start) + place(corner), extent);
      for_each_index(inner, inner.size() - 1, [&](const Shape& row) {
        type_.to_floats(&bytes_[place(row) * type_.bytes], values.first(inner.back()));
        values = values.subspan(inner.back());
      });
    });
  }

 private:
  void fetch(std::int64_t first, std::int64_t count) {
    bytes_.resize(count * type_.bytes);
    stream_.seekg(data_.offset + (first * type_.bytes));
    if (!stream_.read(reinterpret_cast<char*>(bytes_.data()), std::ssize(bytes_))) {
      throw InvalidInput("it has been cut short since it was opened");
    }
    for (auto number = bytes_.begin(); data_.big_endian && number != bytes_.end();
         number += type_.bytes) {
      std::reverse(number, number + type_.bytes);
    }
  }

  std::ifstream stream_;
  Shape strides_;
  NumberType type_;
  PlainData data_;
  std::vector<std::byte> bytes_;
};

StoredArray with_plain_data(StoredArray array, const Path& path, PlainData data) {
  const double promised = std::accumulate(
      array.shape.begin(), array.shape.end(), 1.0 * array.type.bytes,
      [](double product, std::int64_t length) { return product * static_cast<double>(length); });
  const auto present = static_cast<std::int64_t>(file_size(path)) - data.offset;
  if (promised > static_cast<double>(present)) {
    throw InvalidInput(fmt::format("its header promises {} of {}, or {:.0f} bytes, but {} follow",
                                   fmt::join(array.shape, " x "), array.type.name(), promised,
                                   present));
  }
  array.reader = [path, array, data]() -> StoredArray::Reader {
    return std::bind_front(&PlainReader::read, std::make_shared<PlainReader>(path, array, data));
  };
  return array;
}

std::string next_bytes(std::ifstream& stream, std::size_t count) {
  std::string bytes(count, 0);
  if (!stream.read(bytes.data(), std::ssize(bytes))) {
    throw InvalidInput("it ends within its header");
  }
  return bytes;
}

std::int64_t big_endian_number(std::string_view bytes) {
  return std::accumulate(
      bytes.begin(), bytes.end(), std::int64_t{0},
      [](std::int64_t sum, char byte) { return (256 * sum) + static_cast<unsigned char>(byte); });
}

/// What follows a key of the header's dictionary.
std::string_view after_key(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) {
    throw InvalidInput(fmt::format("its header has no {}; expected what numpy.save writes", key));
  }
  return trim(header.substr(colon + 1));
}

}  // namespace

StoredArray open_npy(const Path& path) {
  std::ifstream stream = open_input(path);
  std::string length = next_bytes(stream, next_bytes(stream, 8)[6] == 1 ? 2 : 4);
  std::ranges::reverse(length);
  const std::string header =
      next_bytes(stream, whole_number("the length of its header",
                                      static_cast<double>(big_endian_number(length)),
                                      {.low = 1, .high = 65535}));

  const std::string_view type = after_key(header, "descr").substr(0, 5);
  if (type.size() < 5 || type[0] != type[4] || !is_any_of(type.substr(1, 1), {"<", ">", "|"}) ||
      !is_any_of(type.substr(2, 2),
                 {"u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "b1"})) {
    throw InvalidInput(
        fmt::format("it holds {}; expected integers or floats",
                    matches("*O*", type) ? "Python objects" : "the type " + quote(type)));
  }
  StoredArray array{.type = {.kind = type[2] == 'b' ? 'u' : type[2], .bytes = type[3] - '0'},
                    .is_reversed = after_key(header, "fortran_order").starts_with("True")};
  const std::string_view shape = after_key(header, "shape");
  for (const std::string_view word : split(shape.substr(0, shape.find(')')), "(, L")) {
    array.shape.push_back(static_cast<std::int64_t>(whole_number(
        "the length of an axis", parse_number(word).value_or(-1), {.low = 1, .high = 1e15})));
  }
  if (array.is_reversed) {
    std::ranges::reverse(array.shape);
  }
  return with_plain_data(array, path, {.offset = stream.tellg(), .big_endian = type[1] == '>'});
}

StoredArray open_tivita(const Path& path) {
  constexpr int kBands = 100;
  std::ifstream stream = open_input(path);
  StoredArray array{.type = {.kind = 'f', .bytes = 4}, .axes = "pixel line band"};
  for (int axis = 0; axis < 3; ++axis) {
    array.shape.push_back(big_endian_number(next_bytes(stream, 4)));
  }
  for (int band = 0; band < kBands && array.shape[2] == kBands; ++band) {
    array.wavelengths_nm.push_back(500 + (5 * band));
  }
  return with_plain_data(array, path, {.offset = stream.tellg(), .big_endian = true});
}

}  // namespace unscatter::formats
