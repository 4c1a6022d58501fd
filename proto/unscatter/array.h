// v1::Array from and to vectors, for the server and for clients.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <vector>

#include "unscatter/v1/common.pb.h"

namespace unscatter::v1 {

template <class Element>
inline constexpr ElementType kElementType = ELEMENT_TYPE_UNSPECIFIED;
template <>
inline constexpr ElementType kElementType<float> = ELEMENT_TYPE_FLOAT32;
template <>
inline constexpr ElementType kElementType<double> = ELEMENT_TYPE_FLOAT64;
template <>
inline constexpr ElementType kElementType<std::uint32_t> = ELEMENT_TYPE_UINT32;

template <class Element>
Array make_array(std::span<const Element> elements, const std::vector<std::uint64_t>& shape) {
  Array array;
  array.set_type(kElementType<Element>);
  array.mutable_shape()->Assign(shape.begin(), shape.end());
  array.mutable_data()->assign(reinterpret_cast<const char*>(elements.data()),
                               elements.size_bytes());
  return array;
}

// Arrays whose rows are structs or arrays of `Element`s. Rows of one element make a plain list.

template <class Row, class Element>
std::vector<std::uint64_t> shape_of_rows(std::uint64_t count) {
  if constexpr (sizeof(Row) == sizeof(Element)) {
    return {count};
  } else {
    return {count, sizeof(Row) / sizeof(Element)};
  }
}

template <class Element, class Row>
Array array_of_rows(const std::vector<Row>& all) {
  Array array = make_array<Element>({}, shape_of_rows<Row, Element>(all.size()));
  array.mutable_data()->assign(reinterpret_cast<const char*>(all.data()),
                               std::span(all).size_bytes());
  return array;
}

/// None for an array that is not set. Throws std::invalid_argument if it has another type.
template <class Row, class Element>
std::vector<Row> rows(const Array& array) {
  if (array.data().size() >= sizeof(Element) && array.type() != kElementType<Element>) {
    throw std::invalid_argument("the array holds " + ElementType_Name(array.type()));
  }
  std::vector<Row> all(array.data().size() / sizeof(Row));
  array.data().copy(reinterpret_cast<char*>(all.data()), std::span(all).size_bytes());
  return all;
}

template <class Element>
std::vector<Element> elements(const Array& array) {
  return rows<Element, Element>(array);
}

// Fields by name, so that one table of names can drive a conversion. The field must exist.

inline const google::protobuf::FieldDescriptor* field_named(
    const google::protobuf::Message& message, std::string_view name) {
  return message.GetDescriptor()->FindFieldByName(std::string(name));
}

inline bool switch_named(const google::protobuf::Message& message, std::string_view name) {
  return message.GetReflection()->GetBool(message, field_named(message, name));
}

inline void turn_on(google::protobuf::Message& message, std::string_view name) {
  message.GetReflection()->SetBool(&message, field_named(message, name), true);
}

inline const Array& array_named(const google::protobuf::Message& message, std::string_view name) {
  return dynamic_cast<const Array&>(
      message.GetReflection()->GetMessage(message, field_named(message, name)));
}

inline Array& mutable_array_named(google::protobuf::Message& message, std::string_view name) {
  return dynamic_cast<Array&>(
      *message.GetReflection()->MutableMessage(&message, field_named(message, name)));
}

}  // namespace unscatter::v1
