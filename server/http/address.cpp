#include "server/http/address.h"

#include <cmath>
#include <memory>
#include <set>

#include <arpa/inet.h>
#include <netdb.h>

#include "core/base/error.h"
#include "core/base/text.h"

namespace unscatter::server {

void Address::for_each_meaning(const std::function<void(const addrinfo&)>& use) const {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(bare_host().c_str(), "0", &hints, &first) != 0) {
    throw cannot_listen(*this);
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  // A hosts file may give one address twice.
  std::set<std::string_view> seen;
  std::vector<const addrinfo*> distinct;
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    if (seen.emplace(reinterpret_cast<const char*>(each->ai_addr), each->ai_addrlen).second) {
      distinct.push_back(each);
    }
  }
  for (const addrinfo* each : distinct) {
    use(*each);
  }
}

std::string Address::bare_host() const {
  std::string bare = host;
  std::erase_if(bare, [](char letter) { return letter == '[' || letter == ']'; });
  return bare;
}

bool Address::is_loopback() const {
  bool all = true;
  for_each_meaning([&](const addrinfo& each) {
    all =
        all &&
        (each.ai_family == AF_INET6
             ? IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(each.ai_addr)->sin6_addr)
             : ntohl(reinterpret_cast<const sockaddr_in*>(each.ai_addr)->sin_addr.s_addr) >> 24U ==
                   127);
  });
  return all;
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
