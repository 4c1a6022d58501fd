#pragma once

#include "server/services/services.h"

namespace unscatter::server {

/// Reflection needs no token. gRPC's own would parse a request of any size, and give each of any
/// number of streams a thread, so this one takes few and small ones. `calls` must outlive it.
std::shared_ptr<grpc::Service> make_reflection(const std::vector<NamedService>& services,
                                               Calls& calls);

}  // namespace unscatter::server
