#include "server/job_wire.h"

namespace unscatter::server {

v1::Device to_wire(const DeviceInfo& device) {
  v1::Device message;
  message.set_kind(device.kind);
  message.set_name(device.name);
  return message;
}

}  // namespace unscatter::server
