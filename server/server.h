#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/engine.h"
#include "server/base/options.h"

namespace grpc {
class Channel;
}

namespace unscatter::server {

/// All services, on one engine. It serves from construction to destruction.
class Server {
 public:
  /// Throws InvalidInput for faulty options or secrets, and std::runtime_error if an address is
  /// taken.
  Server(std::shared_ptr<Engine> engine, const Options& options);
  /// Turns health off, answers the lines that were accepted, lets jobs go on for most of the grace
  /// period, and gives every call that is left UNAVAILABLE.
  ~Server();

  /// Returns once `done` says so, which is asked many times a second. Throws DeviceError if the
  /// device is lost first, since only a new process can use it again.
  void serve_until(const std::function<bool()>& done) const;

  /// HOST:PORT, with the port that was chosen in place of 0. Empty if there is none.
  [[nodiscard]] std::string address() const;
  [[nodiscard]] std::string metrics_address() const;
  [[nodiscard]] std::string probes_address() const;

  [[nodiscard]] std::shared_ptr<grpc::Channel> in_process_channel() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace unscatter::server
