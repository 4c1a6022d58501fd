// What the conversions of all services share.
#pragma once

#include <optional>
#include <string_view>

#include "core/stopwatch.h"
#include "core/version.h"
#include "server/resources.h"
#include "unscatter/v1/common.pb.h"
#include "unscatter/v1/status.pb.h"

namespace unscatter::server {

template <class Value>
std::optional<Value> given(bool present, Value value) {
  return present ? std::optional(value) : std::nullopt;
}

void check_known(std::string_view field, int value, const google::protobuf::EnumDescriptor& values);

/// Throws InvalidInput for a value that this release's enum lacks.
template <class Enum>
void check_known(std::string_view field, Enum value) {
  check_known(field, value, *google::protobuf::GetEnumDescriptor<Enum>());
}

/// Core's enums follow the wire's order, from the first value after the unspecified one.
template <class Ours, class Theirs>
Ours from_enum(std::string_view field, Theirs value) {
  check_known(field, value);
  return static_cast<Ours>(std::max(1, static_cast<int>(value)) - 1);
}

v1::Device to_wire(const DeviceInfo& device);

/// Fills the fields that every job's response has.
template <class Response>
void sign(Response& response, const Resources& resources, double kernel_seconds,
          const Stopwatch& since_arrival) {
  response.set_version(version());
  *response.mutable_device() = to_wire(resources.engine->device());
  response.mutable_timing()->set_kernel_seconds(kernel_seconds);
  response.mutable_timing()->set_server_seconds(since_arrival.seconds());
}

}  // namespace unscatter::server
