#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "server/base/options.h"
#include "server/runtime/calls.h"

namespace grpc {
class Server;
class ServerCredentials;
class Service;
}  // namespace grpc

namespace unscatter::server {

/// Must come before any other use of gRPC by a server. May be called again.
void start_grpc();

struct Listening {
  Limits limits;  ///< With a limit on messages.
  Seconds keepalive = Options().keepalive;
  std::shared_ptr<grpc::ServerCredentials> credentials;  ///< Plain text without them.
  Calls* calls = nullptr;                                ///< If given, reflection is limited.
};

/// Starts a gRPC server that is tuned for large messages, with health checks and reflection.
/// Without an address it serves only channels inside this process. A port of 0 is replaced by the
/// one that was chosen. Throws std::runtime_error if the address is taken.
std::unique_ptr<grpc::Server> listen(std::optional<Address>& address,
                                     const std::vector<grpc::Service*>& services,
                                     const Listening& how);

}  // namespace unscatter::server
