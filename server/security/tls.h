#pragma once

#include <memory>

#include "server/security/secrets.h"

namespace grpc {
class ServerCredentials;
}

namespace unscatter::server {

/// TLS in which each handshake uses the secrets that are current, or plain text if they have no
/// certificate. `secrets` must outlive the result, and the result any server that uses it.
std::shared_ptr<grpc::ServerCredentials> make_credentials(const Secrets& secrets);

}  // namespace unscatter::server
