#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "core/engine.h"
#include "server/http/address.h"
#include "server/server_limits.h"

namespace grpc {
class Channel;
}

namespace unscatter::server {

struct Options {
  std::optional<Address> listen;   ///< Without it, only `in_process_channel` reaches the server.
  std::optional<Address> metrics;  ///< Without it, there is no HTTP port.
  Limits limits;
  /// How long the destructor lets open calls go on before it cancels them.
  std::chrono::milliseconds grace{2000};
};

/// All services, on one engine. It serves from construction to destruction.
class Server {
 public:
  /// Throws std::runtime_error if an address is taken.
  Server(std::shared_ptr<Engine> engine, const Options& options);
  ~Server();

  /// HOST:PORT, with the port that was chosen in place of 0. Empty if there is none.
  [[nodiscard]] std::string address() const;
  [[nodiscard]] std::string metrics_address() const;

  [[nodiscard]] std::shared_ptr<grpc::Channel> in_process_channel() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace unscatter::server
