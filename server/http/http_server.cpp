#include "server/http/http_server.h"

#include <future>
#include <list>
#include <optional>
#include <utility>

#include <httplib.h>
#include <poll.h>

#include "core/base/error.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "server/http/listener.h"

namespace unscatter::server {
namespace {

/// httplib's own stream limits each read, but neither a request's size nor its time.
class BoundedStream final : public httplib::Stream {
 public:
  BoundedStream(int socket, const HttpServer::Access& access)
      : socket_(socket), room_((16 << 10) + access.most_body_bytes) {}
  BoundedStream(const BoundedStream&) = delete;
  BoundedStream& operator=(const BoundedStream&) = delete;
  ~BoundedStream() override { close(socket_); }

  [[nodiscard]] bool is_readable() const override { return wait_for(POLLIN, kSecondsToAsk); }
  [[nodiscard]] bool is_writable() const override { return wait_for(POLLOUT, kSecondsToAnswer); }

  ssize_t read(char* bytes, std::size_t size) override {
    const ssize_t count =
        room_ > 0 && is_readable() ? recv(socket_, bytes, std::min(size, room_), 0) : -1;
    room_ -= std::max<ssize_t>(count, 0);
    return count;
  }
  ssize_t write(const char* bytes, std::size_t size) override {
    age_ = std::exchange(is_answering_, true) ? age_ : Stopwatch();
    return is_writable() ? send(socket_, bytes, size, MSG_NOSIGNAL) : -1;
  }

  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  /// None, since httplib refuses one whose number is too high for select().
  [[nodiscard]] socket_t socket() const override { return 0; }

 private:
  static constexpr double kSecondsToAsk = 5;
  static constexpr double kSecondsToAnswer = 30;

  [[nodiscard]] bool wait_for(short event, double seconds) const {
    pollfd waiting{.fd = socket_, .events = event};
    const double left = seconds - age_.seconds();
    return left > 0 && poll(&waiting, 1, static_cast<int>(1000 * left)) > 0;
  }

  int socket_;
  std::size_t room_;
  bool is_answering_ = false;
  Stopwatch age_;  ///< Of the request, and then of the answer.
};

bool is_own_host(const std::string& header, const HttpServer::Access& access) {
  const std::string name = lower_case(header.substr(0, header.rfind(':')));
  const bool is_address =
      header.starts_with('[') || name.find_first_not_of("0123456789.") == std::string::npos;
  return (is_address && access.any_address) || access.host_names.contains(name) ||
         is_any_of(name, {"localhost", "127.0.0.1", "[::1]"});
}

/// Before any body is read.
std::optional<HttpReply> refusal(const httplib::Request& request,
                                 const HttpServer::Access& access) {
  if (access.open_paths.contains(request.path)) {
    return std::nullopt;
  }
  const std::string host = request.get_header_value("Host");
  if (!is_own_host(host, access)) {
    return HttpReply{.status = 403,
                     .body =
                         "this page is not served under that host's name; expected localhost, "
                         "or the server's own address or name\n"};
  }
  if (const std::string origin = request.get_header_value("Origin");
      request.has_header("Origin") && origin != "http://" + host && origin != "https://" + host) {
    return HttpReply{.status = 403, .body = "this is not served to another site's pages\n"};
  }
  return std::nullopt;
}

void send(const HttpReply& reply, httplib::Response& response) {
  response.status = reply.status;
  response.set_content(reply.body, reply.media_type);
}

template <class Route, class... Arguments>
HttpReply answer(const Route& route, const Arguments&... arguments) {
  try {
    return route(arguments...);
  } catch (const InvalidInput& error) {
    return {.status = 400, .body = error.what()};
  } catch (const std::exception& error) {
    return {.status = 500, .body = error.what()};
  }
}

}  // namespace

HttpReply HttpReply::file(const EmbeddedFile& file) {
  const std::string ending(file.name.substr(file.name.rfind('.') + 1));
  return {.media_type = "text/" + (ending == "js" ? "javascript" : ending) + "; charset=utf-8",
          .body = std::string(file.contents)};
}

/// httplib parses and routes. The connections are the listener's.
class HttpServer::Engine final : private httplib::Server {
 public:
  Engine(const Address& address, const Routes& routes, Access access, const Posts& posts)
      : access_(std::move(access)), listener_(address, kMostConnections) {
    for (const auto& [path, route] : routes) {
      Get(path, [own = route](const httplib::Request& request, httplib::Response& response) {
        send(answer(own, request.params), response);
      });
    }
    for (const auto& [path, route] : posts) {
      Post(path, [own = route](const httplib::Request& request, httplib::Response& response) {
        send(answer(own, request.params, request.body), response);
      });
    }
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      const std::optional<HttpReply> refused = refusal(request, access_);
      if (refused) {
        send(*refused, response);
      }
      return refused ? HandlerResponse::Handled : HandlerResponse::Unhandled;
    });
    set_default_headers({{"Cache-Control", "no-store"},
                         {"X-Content-Type-Options", "nosniff"},
                         {"Cross-Origin-Resource-Policy", "same-origin"},
                         {"Content-Security-Policy",
                          "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"}});
    set_payload_max_length(access_.most_body_bytes);
    listener_.start({.take = [this](int socket) { take(socket); }});
  }

  [[nodiscard]] const Address& address() const { return listener_.address(); }

 private:
  void take(int socket) {
    requests_.remove_if([](const std::future<void>& each) {
      return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    requests_.push_back(std::async(std::launch::async, [this, socket] {
      BoundedStream stream(socket, access_);
      bool is_closed = false;
      process_request(stream, /*close_connection=*/true, is_closed, [](httplib::Request& request) {
        // httplib would inflate a body without limit, and its Brotli takes a second for a script.
        request.headers.erase("Content-Encoding");
        if (request.get_header_value("Accept-Encoding").find("br") != std::string::npos) {
          request.headers.erase("Accept-Encoding");
        }
      });
    }));
  }

  Access access_;
  std::list<std::future<void>> requests_;  ///< Destroying one waits for it.
  Listener listener_;                      ///< Last, so that it first breaks their connections off.
};

HttpServer::HttpServer(const Address& address, const Routes& routes, Access access,
                       const Posts& posts) {
  access.host_names.insert(lower_case(address.host));
  engine_ = std::make_unique<Engine>(address, routes, std::move(access), posts);
}

HttpServer::~HttpServer() = default;

const Address& HttpServer::address() const {
  return engine_->address();
}

}  // namespace unscatter::server
