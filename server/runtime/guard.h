#pragma once

#include <functional>

#include <grpcpp/server_context.h>

#include "server/runtime/resources.h"

namespace unscatter::server {

enum class Needs : std::uint8_t { kStream, kJob, kNothing, kOperator };

/// The result must not outlive the call.
Call::Abort abort_of(grpc::ServerContextBase& context);

/// The one way into every RPC. It checks who calls, takes a place for a stream or a job, lists the
/// call while `body` runs, turns what that throws into a status, and logs and counts the outcome.
grpc::Status guarded(Resources& resources, grpc::ServerContext& context, const char* method,
                     Needs needs, const std::function<void(Call&)>& body);

}  // namespace unscatter::server
