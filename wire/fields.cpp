#include "wire/fields.h"

#include <fmt/format.h>

#include "core/base/error.h"

namespace unscatter::wire {

void refuse_enum(std::string_view field, int value,
                 const google::protobuf::EnumDescriptor& values) {
  std::vector<std::string> names;
  for (int i = 1; i < values.value_count(); ++i) {
    names.push_back(values.value(i)->name());
  }
  throw InvalidInput(fmt::format("{} is {}; expected {}", field,
                                 value == 0 ? "missing" : std::to_string(value),
                                 fmt::join(names, " or ")));
}

std::span<const float> floats_of(std::string_view field, const v1::Array& array,
                                 const std::vector<std::uint64_t>& shape) {
  double count = 1;
  for (const std::uint64_t extent : shape) {
    count *= static_cast<double>(extent);
  }
  if (array.type() != v1::ELEMENT_TYPE_FLOAT32 || !std::ranges::equal(array.shape(), shape) ||
      static_cast<double>(array.data().size()) != sizeof(float) * count) {
    const auto shown = array.shape().begin() + std::min(array.shape_size(), 6);
    throw InvalidInput(
        fmt::format("{} has the shape ({}) and {} bytes; expected FLOAT32 of shape ({})", field,
                    fmt::join(array.shape().begin(), shown, ", "), array.data().size(),
                    fmt::join(shape, ", ")));
  }
  return {reinterpret_cast<const float*>(array.data().data()), array.data().size() / sizeof(float)};
}

}  // namespace unscatter::wire
