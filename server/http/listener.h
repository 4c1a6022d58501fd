#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

#include "server/http/address.h"

namespace unscatter::server {

/// Accepts connections on all that an address resolves to, and keeps their number under a limit.
///
/// At the limit a new connection takes the place of the oldest that has sent nothing, or else of
/// the oldest that is not busy. So idle connections, however many, keep nobody out.
class Listener {
 public:
  /// All of these are called on the listener's thread.
  struct Handlers {
    /// Gets a socket that does not block, and must close it in the end.
    std::function<void(int socket)> take;
    /// By the peer's HOST:PORT.
    std::function<bool(const std::string& peer)> is_busy = [](const std::string&) { return false; };
  };

  /// Binds, but accepts nothing yet. Throws std::runtime_error if the address is taken.
  Listener(Address address, int most_connections);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  /// Breaks off the connections that are still open.
  ~Listener();

  void start(Handlers handlers);
  /// New connections are refused from now on.
  void stop();

  /// With the port that was chosen in place of 0.
  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] int most_connections() const { return most_; }
  /// As of a fraction of a second ago.
  [[nodiscard]] int open_connections() const { return open_; }
  [[nodiscard]] std::uint64_t dropped_connections() const { return dropped_; }
  /// While the process has no file to spare.
  [[nodiscard]] bool cannot_accept() const { return cannot_accept_; }

 private:
  struct Connection;

  void run(const std::stop_token& stop);
  void accept_from(int listening);
  void forget_closed();
  bool make_room();

  Address address_;
  int most_;
  Handlers handlers_;
  std::vector<int> sockets_;
  std::vector<Connection> connections_;  ///< Oldest first.
  std::atomic<int> open_ = 0;
  std::atomic<std::uint64_t> dropped_ = 0;
  std::atomic<bool> cannot_accept_ = false;
  std::jthread thread_;
};

}  // namespace unscatter::server
