#include "server/base/options.h"

#include <fmt/format.h>

#include "core/base/error.h"

namespace unscatter::server {

void check_security(const Options& options) {
  const Security& security = options.security;
  const bool encrypted = !security.certificate.empty();
  if (encrypted == security.key.empty()) {
    throw InvalidInput("only one of --tls-cert and --tls-key is given; expected both or neither");
  }
  if (!encrypted && !security.client_ca.empty()) {
    throw InvalidInput("--client-ca is given without TLS; expected --tls-cert and --tls-key too");
  }
  const bool authenticated = !security.client_ca.empty() || !security.tokens.empty();
  for (const std::optional<Address>& address : {options.listen, options.metrics, options.probes}) {
    if (address && !security.insecure && !(encrypted && authenticated) && !address->is_loopback()) {
      throw InvalidInput(fmt::format(
          "{} can be reached from other machines, but the server has no {}; expected --tls-cert "
          "and --tls-key with --tokens or --client-ca, or else --insecure",
          address->text(), encrypted ? "authentication" : "TLS"));
    }
  }
}

}  // namespace unscatter::server
