#include "formats/arrays/stored_array.h"

#include <array>
#include <cmath>
#include <cstring>

#include <Eigen/Core>
#include <fmt/format.h>

#include "core/base/error.h"

namespace unscatter::formats {
namespace {

template <class... Numbers>
void convert_as_one_of(int bytes, const std::byte* numbers, std::span<float> floats) {
  const auto convert = [&]<class Number>(Number number) {
    for (std::size_t i = 0; i < floats.size(); ++i) {
      std::memcpy(static_cast<void*>(&number), numbers + (i * sizeof number), sizeof number);
      floats[i] = static_cast<float>(number);
    }
    return true;
  };
  if (!((sizeof(Numbers) == static_cast<std::size_t>(bytes) && convert(Numbers())) || ...)) {
    throw InvalidInput(fmt::format("its numbers have {} bytes; expected 1, 2, 4 or 8", bytes));
  }
}

}  // namespace

std::string NumberType::name() const {
  return fmt::format("{}{}{}", kind == 'u' ? "u" : "", kind == 'f' ? "float" : "int", 8 * bytes);
}

std::optional<double> NumberType::largest() const {
  return kind == 'f' ? std::nullopt
                     : std::optional(std::exp2((8 * bytes) - (kind == 'i' ? 1 : 0)) - 1);
}

void NumberType::to_floats(const std::byte* numbers, std::span<float> floats) const {
  using std::int16_t, std::int32_t, std::int64_t, std::int8_t;
  using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;
  if (kind == 'f') {
    convert_as_one_of<Eigen::half, float, double>(bytes, numbers, floats);
  } else if (kind == 'i') {
    convert_as_one_of<int8_t, int16_t, int32_t, int64_t>(bytes, numbers, floats);
  } else {
    convert_as_one_of<uint8_t, uint16_t, uint32_t, uint64_t>(bytes, numbers, floats);
  }
}

std::vector<StoredArray> arrays_in(const Path& path) {
  std::array<char, 10> bytes{};
  open_input(path).read(bytes.data(), bytes.size());
  const std::string_view start(bytes.data(), bytes.size());
  if (start.starts_with("PK")) {
    throw InvalidInput("it is an archive of arrays; expected one array, as numpy.save writes it");
  }
  if (start.starts_with("MATLAB")) {
    return start == "MATLAB 7.3" ? open_mat_73(path) : open_mat(path);
  }
  if (start.starts_with("\x89HDF")) {
    return open_hdf5(path);
  }
  if (start.starts_with("II") || start.starts_with("MM")) {
    return {open_tiff(path)};
  }
  return {start.starts_with("\x93NUMPY") ? open_npy(path) : open_tivita(path)};
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  return strides;
}

void for_each_index(const Shape& count, std::size_t axes,
                    const std::function<void(const Shape&)>& take) {
  Shape index(count.size());
  for (bool more = true; more;) {
    take(index);
    more = false;
    for (std::size_t axis = axes; axis-- > 0 && !more;) {
      index[axis] = (index[axis] + 1) % count[axis];
      more = index[axis] != 0;
    }
  }
}

}  // namespace unscatter::formats
