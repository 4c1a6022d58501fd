// From the fields of a request to core's values. What does not fit throws InvalidInput.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

#include "unscatter/array.h"

namespace unscatter::wire {

template <class Value>
std::optional<Value> given(bool present, Value value) {
  return present ? std::optional(value) : std::nullopt;
}

[[noreturn]] void refuse_enum(std::string_view field, int value,
                              const google::protobuf::EnumDescriptor& values);

/// Refuses a value that this release's enum lacks.
template <class Enum>
void check_known(std::string_view field, Enum value) {
  const google::protobuf::EnumDescriptor& values = *google::protobuf::GetEnumDescriptor<Enum>();
  if (values.FindValueByNumber(value) == nullptr) {
    refuse_enum(field, value, values);
  }
}

/// Core's enums follow the wire's order, from the first value after the unspecified one.
template <class Ours, class Theirs>
Ours from_enum(std::string_view field, Theirs value) {
  check_known(field, value);
  return static_cast<Ours>(std::max(1, static_cast<int>(value)) - 1);
}

/// The same for an enum that has no default.
template <class Ours, class Theirs>
Ours from_required_enum(std::string_view field, Theirs value) {
  if (value == 0) {
    refuse_enum(field, value, *google::protobuf::GetEnumDescriptor<Theirs>());
  }
  return from_enum<Ours>(field, value);
}

template <class Theirs, class Ours>
Theirs to_enum(Ours value) {
  return static_cast<Theirs>(static_cast<int>(value) + 1);
}

/// A view of a FLOAT32 array of this shape.
std::span<const float> floats_of(std::string_view field, const v1::Array& array,
                                 const std::vector<std::uint64_t>& shape);

}  // namespace unscatter::wire
