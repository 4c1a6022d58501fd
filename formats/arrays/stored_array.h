// An array of numbers in a file, before anyone has said what its axes are. Everything throws
// InvalidInput.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/text/files.h"

namespace unscatter::formats {

struct NumberType {
  char kind;  ///< As NumPy has it: 'u', 'i' or 'f'.
  int bytes;

  /// Such as "uint16".
  [[nodiscard]] std::string name() const;
  /// Of an integer type.
  [[nodiscard]] std::optional<double> largest() const;
  /// Converts numbers of this type in this machine's byte order.
  void to_floats(const std::byte* numbers, std::span<float> floats) const;
};

using Shape = std::vector<std::int64_t>;

/// A part of an array.
struct Box {
  Shape start;
  Shape count;
};

struct StoredArray {
  /// For one thread. The last axis runs fastest in `values`.
  using Reader = std::function<void(const Box& box, std::span<float> values)>;

  std::string name;  ///< Empty in a file that holds only one.
  Shape shape;       ///< As it is stored: the last axis runs fastest.
  NumberType type;
  bool is_reversed = false;  ///< Its user sees the axes in the opposite order, as in Fortran.
  bool is_from_matlab = false;
  std::string axes;                    ///< If the format defines them.
  std::vector<double> wavelengths_nm;  ///< Or µm.
  std::function<Reader()> reader;
};

/// The numeric arrays in a file of the kind kArrays.
std::vector<StoredArray> arrays_in(const Path& path);

StoredArray open_npy(const Path& path);
StoredArray open_tivita(const Path& path);
StoredArray open_tiff(const Path& path);
std::vector<StoredArray> open_hdf5(const Path& path);
std::vector<StoredArray> open_mat(const Path& path);
std::vector<StoredArray> open_mat_73(const Path& path);

/// How far apart neighbours along each axis are stored.
Shape strides_of(const Shape& shape);

/// Calls `take(index)` for each index into the first `axes` of `count`, in the stored order.
void for_each_index(const Shape& count, std::size_t axes,
                    const std::function<void(const Shape&)>& take);

}  // namespace unscatter::formats
