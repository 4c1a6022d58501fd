#pragma once

#include <chrono>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>

#include "server/base/limits.h"
#include "server/http/address.h"

namespace unscatter::server {

using Seconds = std::chrono::duration<double>;

/// Paths of files, which are read again when they change. Empty ones are not used.
struct Security {
  std::string certificate;  ///< PEM, with any intermediates after it. It turns TLS on.
  std::string key;
  std::string client_ca;  ///< Clients must have a certificate that one of these has signed.
  std::string tokens;     ///< Calls must bear one of these. See Tokens.
  bool insecure = false;  ///< Allows addresses beyond loopback without TLS and authentication.
};

enum class LogFormat : std::uint8_t { kText, kJson };

struct Options {
  std::optional<Address> listen;   ///< Without it, only `in_process_channel` reaches the server.
  std::optional<Address> metrics;  ///< Without it, there is no HTTP port.
  std::optional<Address> probes;   ///< gRPC's health service alone, and never behind TLS.
  /// A further name under which the status page is served, such as a proxy's.
  std::string page_host;
  Limits limits;
  Security security;
  /// Stopping takes no longer. Jobs have three quarters of it to finish.
  Seconds grace{10};
  /// A stream that neither sends nor reads for this long is ended. Zero is never.
  Seconds idle_timeout{50};
  /// A quiet connection is pinged after this long, and closed after as long again.
  Seconds keepalive{20};
  Seconds line_deadline{0.03};  ///< A line that the server holds for longer counts as late.
  bool warm_up = false;         ///< Runs every kernel once before serving.
  bool gpu_unused = false;      ///< The machine has one that the engine should have been on.
  std::ostream* log = nullptr;  ///< Must outlive the server.
  LogFormat log_format = LogFormat::kText;
};

/// Throws InvalidInput for security settings that contradict each other, or that leave an address
/// beyond loopback open without saying so.
void check_security(const Options& options);

}  // namespace unscatter::server
