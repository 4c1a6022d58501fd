#include "wire/enums.h"

#include <fmt/format.h>

namespace unscatter::wire {

void refuse_enum(std::string_view field, int value,
                 const google::protobuf::EnumDescriptor& values) {
  std::vector<std::string> names;
  for (int i = 1; i < values.value_count(); ++i) {
    names.push_back(values.value(i)->name());
  }
  throw InvalidInput(fmt::format("{} is {}; expected {}", field,
                                 value == 0 ? "missing" : std::to_string(value),
                                 fmt::join(names, " or ")));
}

}  // namespace unscatter::wire
