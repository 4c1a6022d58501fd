#pragma once

#include <string>
#include <vector>

namespace unscatter::client {

/// One server, as gRPC is to reach it.
struct Target {
  std::string address;
  std::string authority;  ///< The name that its certificate must bear. Empty for the address's own.

  bool operator==(const Target&) const = default;
};

/// The servers that HOST:PORT, or several with commas between them, stands for now. None if no host
/// is known. Any other of gRPC's forms of address is one target.
std::vector<Target> resolve(std::string address);

/// True if none of the hosts can be on another machine.
bool names_loopback(const std::string& address);

}  // namespace unscatter::client
