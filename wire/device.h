#pragma once

#include "core/device/device.h"
#include "unscatter/v1/common.pb.h"
#include "unscatter/v1/status.pb.h"

namespace unscatter::wire {

inline v1::Device to_wire(const DeviceInfo& device) {
  v1::Device message;
  message.set_kind(device.kind);
  message.set_name(device.name);
  return message;
}

inline v1::Progress to_wire(const Progress& progress) {
  v1::Progress message;
  message.set_done(progress.done);
  message.set_total(progress.total);
  return message;
}

}  // namespace unscatter::wire
