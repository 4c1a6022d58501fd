// gRPC's own watcher of files takes up whatever it finds, and a half-finished renewal would then
// turn every new client away. Its core can ask us instead, but has no C++ face for that.
#include "server/security/tls.h"

#include <grpc/grpc_security.h>
#include <grpcpp/security/server_credentials.h>

namespace unscatter::server {
namespace {

class RenewedTls final : public grpc::ServerCredentials {
 public:
  explicit RenewedTls(const Secrets& secrets)
      : secrets_(&secrets),
        core_(grpc_ssl_server_credentials_create_with_options(
                  grpc_ssl_server_credentials_create_options_using_config_fetcher(
                      secrets.current()->client_ca.empty()
                          ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                          : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY,
                      fetch, this)),
              grpc_server_credentials_release) {}

  /// Tokens are checked for each call, with or without TLS.
  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*unused*/) override {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    return grpc_server_add_http2_port(server, address.c_str(), core_.get());
  }

  /// Called for each address that is bound and before each handshake.
  static grpc_ssl_certificate_config_reload_status fetch(
      void* self, grpc_ssl_server_certificate_config** config) {
    auto& tls = *static_cast<RenewedTls*>(self);
    const std::scoped_lock lock(tls.mutex_);
    const std::shared_ptr<const Secrets::Current> now = tls.secrets_->current();
    if (std::exchange(tls.given_, now) == now) {
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    }
    const grpc_ssl_pem_key_cert_pair pair{.private_key = now->key.c_str(),
                                          .cert_chain = now->certificate.c_str()};
    // gRPC wants an authority even if it will ask no client for a certificate.
    const std::string& authority = now->client_ca.empty() ? now->certificate : now->client_ca;
    *config = grpc_ssl_server_certificate_config_create(authority.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const Secrets* secrets_;
  std::mutex mutex_;
  std::shared_ptr<const Secrets::Current> given_;
  std::unique_ptr<grpc_server_credentials, void (*)(grpc_server_credentials*)> core_;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> make_credentials(const Secrets& secrets) {
  if (secrets.current()->certificate.empty()) {
    return grpc::InsecureServerCredentials();
  }
  return std::make_shared<RenewedTls>(secrets);
}

}  // namespace unscatter::server
