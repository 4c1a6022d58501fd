#pragma once

#include <stdexcept>
#include <string>

namespace unscatter::server {

/// Where to listen.
struct Address {
  std::string host;  ///< An IPv6 address keeps its brackets.
  int port = 0;      ///< 0 lets the system choose.

  /// From HOST:PORT. Throws InvalidInput.
  static Address parse(const std::string& text);

  [[nodiscard]] std::string text() const { return host + ":" + std::to_string(port); }
};

std::runtime_error cannot_listen(const Address& address);

}  // namespace unscatter::server
