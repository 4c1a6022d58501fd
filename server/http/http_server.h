#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "server/http/address.h"

namespace httplib {
class Server;
}

namespace unscatter::server {

struct HttpReply {
  int status = 200;
  std::string media_type = "text/plain; charset=utf-8";
  std::string body;

  static HttpReply html(std::string page) {
    return {.media_type = "text/html; charset=utf-8", .body = std::move(page)};
  }
  static HttpReply json(std::string value) {
    return {.media_type = "application/json", .body = std::move(value)};
  }
};

/// Answers GET requests, on several threads, for as long as it lives. Its pages may load nothing
/// from other hosts.
class HttpServer {
 public:
  using Query = std::multimap<std::string, std::string>;
  /// By path. What a route throws is answered with 400 if it is InvalidInput, and else with 500.
  using Routes = std::map<std::string, std::function<HttpReply(const Query&)>>;

  enum class Audience : bool {
    kAnyone,
    /// Refuses requests for another host's name, by which a web site could reach a loopback port.
    kLocalBrowser,
  };

  /// Throws std::runtime_error if the address is taken.
  HttpServer(Address address, const Routes& routes, Audience audience = Audience::kAnyone);
  ~HttpServer();

  [[nodiscard]] const Address& address() const { return address_; }

 private:
  Address address_;
  std::unique_ptr<httplib::Server> server_;
  std::jthread thread_;
};

}  // namespace unscatter::server
