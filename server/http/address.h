#pragma once

#include <functional>
#include <stdexcept>
#include <string>

#include <netdb.h>

namespace unscatter::server {

/// Where to listen.
struct Address {
  std::string host;  ///< An IPv6 address keeps its brackets.
  int port = 0;      ///< 0 lets the system choose.

  /// From HOST:PORT. Throws InvalidInput.
  static Address parse(const std::string& text);

  [[nodiscard]] std::string text() const { return host + ":" + std::to_string(port); }
  /// Without brackets.
  [[nodiscard]] std::string bare_host() const;

  /// True if all that the host resolves to can be reached only from this machine.
  [[nodiscard]] bool is_loopback() const;
  /// Throws `cannot_listen` if the host is not known.
  void for_each_meaning(const std::function<void(const addrinfo&)>& use) const;
};

std::runtime_error cannot_listen(const Address& address);

}  // namespace unscatter::server
