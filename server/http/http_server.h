#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "server/http/address.h"

namespace unscatter::server {

/// As CMake's unscatter_embed lists it.
struct EmbeddedFile {
  std::string_view name;
  std::string_view contents;
};

struct HttpReply {
  int status = 200;
  std::string media_type = "text/plain; charset=utf-8";
  std::string body;

  /// A page, a script or a style sheet, by its ending.
  static HttpReply file(const EmbeddedFile& file);
  static HttpReply json(std::string value) {
    return {.media_type = "application/json", .body = std::move(value)};
  }
};

/// Answers requests, each on a thread of its own, for as long as it lives. Its pages may load
/// nothing from other hosts. A request has a few seconds and a few kilobytes.
///
/// A web site could reach the port through a browser by giving its own name this machine's address.
/// So a request's Host must be an address, localhost, or a name that the server knows as its own.
/// Another site's page is refused by its Origin.
class HttpServer {
 public:
  using Query = std::multimap<std::string, std::string>;
  /// By path. What a route throws is answered with 400 if it is InvalidInput, and else with 500.
  using Routes = std::map<std::string, std::function<HttpReply(const Query&)>>;

  /// The same for POST, with the request's body.
  using Posts = std::map<std::string, std::function<HttpReply(const Query&, const std::string&)>>;

  static constexpr int kMostConnections = 64;

  struct Access {
    std::set<std::string> host_names;
    std::set<std::string> open_paths;  ///< They tell nothing private, and answer any Host.
    bool any_address = true;           ///< Otherwise only a loopback address is the server's own.
    std::size_t most_body_bytes = 0;
  };

  /// Throws std::runtime_error if the address is taken.
  HttpServer(const Address& address, const Routes& routes, Access access, const Posts& posts = {});
  ~HttpServer();

  [[nodiscard]] const Address& address() const;

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace unscatter::server
