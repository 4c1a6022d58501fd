#include "server/runtime/signature.h"

namespace unscatter::server {

v1::Device to_wire(const DeviceInfo& device) {
  v1::Device message;
  message.set_kind(device.kind);
  message.set_name(device.name);
  return message;
}

v1::Progress to_wire(const Progress& progress) {
  v1::Progress message;
  message.set_done(progress.done);
  message.set_total(progress.total);
  return message;
}

}  // namespace unscatter::server
