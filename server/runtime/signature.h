// What the conversions of all services share.
#pragma once

#include "core/base/stopwatch.h"
#include "core/base/version.h"
#include "server/runtime/resources.h"
#include "unscatter/v1/common.pb.h"
#include "unscatter/v1/status.pb.h"
#include "wire/fields.h"

namespace unscatter::server {

v1::Device to_wire(const DeviceInfo& device);
v1::Progress to_wire(const Progress& progress);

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
