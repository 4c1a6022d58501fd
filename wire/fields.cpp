#include "wire/fields.h"

#include <algorithm>

#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>

#include "core/base/error.h"

namespace unscatter::wire {

bool holds(const v1::Array& array, v1::ElementType type, const std::vector<std::uint64_t>& shape) {
  double bytes = type == v1::ELEMENT_TYPE_FLOAT64 ? 8 : 4;
  for (const std::uint64_t extent : shape) {
    bytes *= static_cast<double>(extent);
  }
  return array.type() == type && std::ranges::equal(array.shape(), shape) &&
         static_cast<double>(array.data().size()) == bytes;
}

std::span<const float> floats_of(std::string_view field, const v1::Array& array,
                                 const std::vector<std::uint64_t>& shape) {
  if (!holds(array, v1::ELEMENT_TYPE_FLOAT32, shape)) {
    const auto shown = array.shape().begin() + std::min(array.shape_size(), 6);
    throw InvalidInput(
        fmt::format("{} has the shape ({}) and {} bytes; expected FLOAT32 of shape ({})", field,
                    fmt::join(array.shape().begin(), shown, ", "), array.data().size(),
                    fmt::join(shape, ", ")));
  }
  return {reinterpret_cast<const float*>(array.data().data()), array.data().size() / sizeof(float)};
}

std::string to_json(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string json;
  std::ignore = google::protobuf::util::MessageToJsonString(message, &json, options);
  return json;
}

}  // namespace unscatter::wire
