#pragma once

#include <memory>
#include <vector>

#include "server/base/options.h"
#include "server/http/listener.h"

namespace grpc {
class CallbackGenericService;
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
  decltype(Listener::Handlers::is_busy) is_busy = Listener::Handlers().is_busy;
  /// gRPC starts no server that has neither services nor this.
  grpc::CallbackGenericService* for_other_calls = nullptr;
};

/// Starts a gRPC server that is tuned for large messages, with health checks. It gets its
/// connections from the listener, which must stop first. Without one it serves only channels inside
/// this process.
std::unique_ptr<grpc::Server> listen(Listener* listener,
                                     const std::vector<grpc::Service*>& services,
                                     const Listening& how);

}  // namespace unscatter::server
