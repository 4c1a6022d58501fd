#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cli/common/command.h"
#include "unscatter/client.h"

namespace unscatter::server {
class Server;
}

namespace unscatter::cli {

/// Where `serve` listens and `status` asks, unless told otherwise.
inline constexpr const char* kDefaultAddress = "127.0.0.1:50051";

/// A server in another process.
struct Endpoint {
  std::string address;
  client::ConnectOptions options;

  [[nodiscard]] client::Client connect() const { return client::Client(address, options); }
};

/// Where a command computes.
struct ConnectionFlags {
  std::string server;
  std::string device;  ///< Empty unless given.
  client::ConnectOptions options;

  void add_to(std::vector<Flag>& flags);
  /// The same without --device.
  void add_server_flags(std::vector<Flag>& flags);

  /// From --server, or else from UNSCATTER_SERVER unless --device is given. Empty if there is none.
  [[nodiscard]] std::string address() const;
};

/// The one way to a result: a client of the chosen server, or of one inside this process.
struct Connection {
  std::shared_ptr<server::Server> own_server;
  client::Client client;
};

Connection connect(const ConnectionFlags& flags);

/// Connects when a client is first wanted, since starting a server takes time. Thread-safe.
class LazyConnection {
 public:
  /// Throws InvalidInput if the flags contradict each other.
  explicit LazyConnection(ConnectionFlags flags);

  const client::Client& client();

 private:
  ConnectionFlags flags_;
  std::mutex mutex_;
  std::optional<Connection> connection_;
};

/// Shows a job's progress for as long as the options live, and cancels it once `interrupted`.
client::JobOptions with_progress_bar(const std::string& unit);

}  // namespace unscatter::cli
