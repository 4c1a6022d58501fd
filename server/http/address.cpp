#include "server/http/address.h"

#include <cerrno>
#include <cmath>
#include <memory>

#include <arpa/inet.h>
#include <netdb.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/text.h"

namespace unscatter::server {

namespace {

/// True if anything that the address resolves to passes the test.
template <class Test>
bool any_meaning(const Address& address, Test test) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(address.bare_host().c_str(), std::to_string(address.port).c_str(), &hints,
                  &first) != 0) {
    throw cannot_listen(address);
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    if (test(*each)) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::string Address::bare_host() const {
  std::string bare = host;
  std::erase_if(bare, [](char letter) { return letter == '[' || letter == ']'; });
  return bare;
}

bool Address::is_loopback() const {
  return !any_meaning(*this, [](const addrinfo& each) {
    if (each.ai_family == AF_INET6) {
      return !IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(each.ai_addr)->sin6_addr);
    }
    return ntohl(reinterpret_cast<const sockaddr_in*>(each.ai_addr)->sin_addr.s_addr) >> 24U != 127;
  });
}

void Address::check_free() const {
  const bool taken = any_meaning(*this, [](const addrinfo& each) {
    const int probe = socket(each.ai_family, SOCK_STREAM, 0);
    if (probe < 0) {
      return false;
    }
    const int yes = 1;
    setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    const bool in_use = bind(probe, each.ai_addr, each.ai_addrlen) != 0 && errno == EADDRINUSE;
    close(probe);
    return in_use;
  });
  if (taken) {
    throw cannot_listen(*this);
  }
}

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
