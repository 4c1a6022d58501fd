#pragma once

#include <memory>

#include <grpcpp/support/server_interceptor.h>

#include "server/runtime/calls.h"

namespace unscatter::server {

/// gRPC's reflection needs no token and does not pass the guard, yet each of its streams holds one
/// of the server's threads. This allows only a few, and lists them so that they time out. `calls`
/// must outlive the server.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> limit_reflection(
    Calls& calls);

}  // namespace unscatter::server
