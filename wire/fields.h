// Single fields and arrays, between messages and core's values. What does not fit throws
// InvalidInput.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "unscatter/array.h"

namespace unscatter::wire {

template <class Value>
std::optional<Value> given(bool present, Value value) {
  return present ? std::optional(value) : std::nullopt;
}

/// For a count that core checks, so that one beyond int is refused there as too large.
inline int clamped(std::uint64_t count) {
  return static_cast<int>(std::min<std::uint64_t>(count, INT32_MAX));
}

template <class Element>
std::vector<Element> list_of(const google::protobuf::RepeatedField<Element>& field) {
  return {field.begin(), field.end()};
}

template <class Field, class List>
void assign(Field* field, const List& list) {
  field->Assign(list.begin(), list.end());
}

/// True if an array has this type and shape, and the bytes that go with them.
bool holds(const v1::Array& array, v1::ElementType type, const std::vector<std::uint64_t>& shape);

/// A view of a FLOAT32 array of this shape.
std::span<const float> floats_of(std::string_view field, const v1::Array& array,
                                 const std::vector<std::uint64_t>& shape);

/// With the fields' own names, and those at their defaults too.
std::string to_json(const google::protobuf::Message& message);

}  // namespace unscatter::wire
