#include "server/job_wire.h"

#include <fmt/format.h>

#include "core/error.h"

namespace unscatter::server {

void check_known(std::string_view field, int value,
                 const google::protobuf::EnumDescriptor& values) {
  if (values.FindValueByNumber(value) == nullptr) {
    std::vector<std::string> names;
    for (int i = 1; i < values.value_count(); ++i) {
      names.push_back(values.value(i)->name());
    }
    throw InvalidInput(
        fmt::format("{} is {}; expected {}", field, value, fmt::join(names, " or ")));
  }
}

v1::Device to_wire(const DeviceInfo& device) {
  v1::Device message;
  message.set_kind(device.kind);
  message.set_name(device.name);
  return message;
}

}  // namespace unscatter::server
