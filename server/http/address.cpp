#include "server/http/address.h"

#include <cmath>

#include "core/error.h"
#include "core/text.h"

namespace unscatter::server {

Address Address::parse(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const double port =
      colon == std::string::npos ? -1 : parse_number(text.substr(colon + 1)).value_or(-1);
  const bool valid = colon != 0 && port >= 0 && port <= 65535 && port == std::floor(port);
  if (!valid) {
    throw InvalidInput("the address is " + quote(text) +
                       "; expected HOST:PORT, such as 127.0.0.1:50051");
  }
  return {.host = text.substr(0, colon), .port = static_cast<int>(port)};
}

std::runtime_error cannot_listen(const Address& address) {
  return std::runtime_error("cannot listen on " + address.text() +
                            ": the port is taken, or the host is not this machine");
}

}  // namespace unscatter::server
