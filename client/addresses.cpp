#include "client/addresses.h"

#include <algorithm>
#include <array>
#include <memory>
#include <sstream>

#ifdef _WIN32
#include <ws2tcpip.h>
#else
#include <netdb.h>
#endif

namespace unscatter::client {
namespace {

std::vector<std::string> parts_of(const std::string& address) {
  std::vector<std::string> parts;
  std::istringstream list(address);
  for (std::string part; std::getline(list, part, ',');) {
    parts.push_back(part);
  }
  return parts;
}

void add_targets(const std::string& name, std::vector<Target>& targets) {
  const std::size_t colon = name.rfind(':');
  std::string host = name.substr(0, colon);
  std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &first) != 0) {
    return;
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    std::array<char, NI_MAXHOST> number{};
    getnameinfo(each->ai_addr, each->ai_addrlen, number.data(), number.size(), nullptr, 0,
                NI_NUMERICHOST);
    const std::string text = number.data();
    const Target target{
        .address = (each->ai_family == AF_INET6 ? "ipv6:[" + text + "]" : "ipv4:" + text) +
                   name.substr(colon),
        .authority = name};
    if (std::ranges::count(targets, target) == 0) {
      targets.push_back(target);
    }
  }
}

}  // namespace

std::vector<Target> resolve(std::string address) {
  for (const std::string_view scheme : {"dns:///", "ipv4:", "ipv6:"}) {
    address.erase(0, address.starts_with(scheme) ? scheme.size() : 0);
  }
  std::vector<Target> targets;
  for (const std::string& part : parts_of(address)) {
    if (part.find('/') != std::string::npos || part.starts_with("unix") ||
        part.find(':') == std::string::npos) {
      return {{.address = address}};
    }
    add_targets(part, targets);
  }
  return targets;
}

bool names_loopback(const std::string& address) {
  return std::ranges::all_of(parts_of(address), [](const std::string& part) {
    const std::string host = part.substr(0, part.rfind(':'));
    return host == "localhost" || host == "[::1]" ||
           (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
  });
}

}  // namespace unscatter::client
