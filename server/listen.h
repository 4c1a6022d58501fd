#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "server/http/address.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace unscatter::server {

/// Starts a gRPC server that is tuned for large messages, with health checks and reflection.
/// Without an address it serves only channels inside this process. A port of 0 is replaced by the
/// one that was chosen. Throws std::runtime_error if the address is taken.
std::unique_ptr<grpc::Server> listen(std::optional<Address>& address,
                                     const std::vector<grpc::Service*>& services,
                                     std::size_t max_message_bytes);

}  // namespace unscatter::server
