#pragma once

#include <memory>
#include <thread>

#include "server/address.h"
#include "server/metrics.h"

namespace httplib {
class Server;
}

namespace unscatter::server {

/// Serves /metrics for as long as it lives.
class HttpServer {
 public:
  /// `metrics` must outlive it. Throws std::runtime_error if the address is taken.
  HttpServer(Address address, const Metrics& metrics);
  ~HttpServer();

  [[nodiscard]] const Address& address() const { return address_; }

 private:
  Address address_;
  std::unique_ptr<httplib::Server> server_;
  std::jthread thread_;
};

}  // namespace unscatter::server
