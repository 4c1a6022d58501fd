#include <algorithm>
#include <array>
#include <memory>

#include <matio.h>

#include "core/base/error.h"
#include "formats/arrays/stored_array.h"

namespace unscatter::formats {
namespace {

constexpr auto kMatTypes =
    std::to_array<std::pair<matio_classes, NumberType>>({{MAT_C_DOUBLE, {'f', 8}},
                                                         {MAT_C_SINGLE, {'f', 4}},
                                                         {MAT_C_INT8, {'i', 1}},
                                                         {MAT_C_UINT8, {'u', 1}},
                                                         {MAT_C_INT16, {'i', 2}},
                                                         {MAT_C_UINT16, {'u', 2}},
                                                         {MAT_C_INT32, {'i', 4}},
                                                         {MAT_C_UINT32, {'u', 4}},
                                                         {MAT_C_INT64, {'i', 8}},
                                                         {MAT_C_UINT64, {'u', 8}}});

template <class Object>
std::shared_ptr<Object> owned(Object* object, auto release) {
  return object == nullptr ? nullptr : std::shared_ptr<Object>(object, release);
}

std::shared_ptr<mat_t> open_mat_file(const Path& path) {
  Mat_LogInitFunc("unscatter", [](int /*level*/, char* /*message*/) {});
  auto file = owned(Mat_Open(path.c_str(), MAT_ACC_RDONLY), Mat_Close);
  if (!file) {
    throw InvalidInput("it is damaged or cut short");
  }
  return file;
}

/// matio does not notice data that ends early, so the sizes of the file's elements are added up.
void check_whole(const Path& path) {
  constexpr std::int64_t kHeaderBytes = 128;
  std::ifstream stream = open_input(path);
  const bool is_swapped = stream.seekg(kHeaderBytes - 2).get() == 'M';
  const auto size = static_cast<std::int64_t>(file_size(path));
  std::int64_t end = kHeaderBytes;
  for (std::uint32_t bytes = 0; end + 8 <= size;
       end += 8 + std::int64_t{is_swapped ? __builtin_bswap32(bytes) : bytes}) {
    stream.seekg(end + 4).read(reinterpret_cast<char*>(&bytes), sizeof bytes);
  }
  if (end > size) {
    throw InvalidInput("it is cut short");
  }
}

StoredArray::Reader variable_reader(const Path& path, const std::string& name, NumberType type) {
  const std::shared_ptr<mat_t> file = open_mat_file(path);
  const auto variable = owned(Mat_VarReadInfo(file.get(), name.c_str()), Mat_VarFree);
  return [file, variable, type](const Box& box, std::span<float> values) {
    std::vector<int> start(box.start.rbegin(), box.start.rend());
    std::vector<int> count(box.count.rbegin(), box.count.rend());
    std::vector<int> steps(count.size(), 1);
    std::vector<std::byte> numbers(values.size() * type.bytes);
    if (!variable || Mat_VarReadData(file.get(), variable.get(), numbers.data(), start.data(),
                                     steps.data(), count.data()) != 0) {
      throw InvalidInput("its data is damaged");
    }
    type.to_floats(numbers.data(), values);
  };
}

}  // namespace

// matio misses the classes that Python's writers of this version give.
std::vector<StoredArray> open_mat_73(const Path& path) {
  std::vector<StoredArray> arrays = open_hdf5(path);
  std::erase_if(arrays, [](const StoredArray& array) { return array.name.starts_with('#'); });
  for (StoredArray& array : arrays) {
    array.is_reversed = array.is_from_matlab = true;
  }
  return arrays;
}

std::vector<StoredArray> open_mat(const Path& path) {
  const std::shared_ptr<mat_t> file = open_mat_file(path);
  check_whole(path);
  std::vector<StoredArray> arrays;
  while (const auto variable = owned(Mat_VarReadNextInfo(file.get()), Mat_VarFree)) {
    const auto* const type =
        std::ranges::find(kMatTypes, variable->class_type, [](auto row) { return row.first; });
    if (type != kMatTypes.end() && variable->isComplex == 0 && variable->name != nullptr &&
        variable->dims != nullptr) {
      const std::span lengths(variable->dims, variable->rank);
      arrays.push_back({.name = variable->name,
                        .shape = {lengths.rbegin(), lengths.rend()},
                        .type = type->second,
                        .is_reversed = true,
                        .is_from_matlab = true,
                        .reader = [path, name = std::string(variable->name), type] {
                          return variable_reader(path, name, type->second);
                        }});
    }
  }
  return arrays;
}

}  // namespace unscatter::formats
