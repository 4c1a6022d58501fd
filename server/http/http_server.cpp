#include "server/http/http_server.h"

#include <future>
#include <list>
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
  explicit BoundedStream(int socket) : socket_(socket) {}
  BoundedStream(const BoundedStream&) = delete;
  BoundedStream& operator=(const BoundedStream&) = delete;
  ~BoundedStream() override { close(socket_); }

  [[nodiscard]] bool is_readable() const override { return wait_for(POLLIN, kSecondsToAsk); }
  [[nodiscard]] bool is_writable() const override { return wait_for(POLLOUT, kSecondsInAll); }

  ssize_t read(char* bytes, std::size_t size) override {
    const ssize_t count =
        room_ > 0 && is_readable() ? recv(socket_, bytes, std::min(size, room_), 0) : -1;
    room_ -= std::max<ssize_t>(count, 0);
    return count;
  }
  ssize_t write(const char* bytes, std::size_t size) override {
    return is_writable() ? send(socket_, bytes, size, MSG_NOSIGNAL) : -1;
  }

  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  /// None, since httplib refuses one whose number is too high for select().
  [[nodiscard]] socket_t socket() const override { return 0; }

 private:
  static constexpr double kSecondsToAsk = 5;
  static constexpr double kSecondsInAll = 30;

  [[nodiscard]] bool wait_for(short event, double seconds) const {
    pollfd waiting{.fd = socket_, .events = event};
    const double left = seconds - age_.seconds();
    return left > 0 && poll(&waiting, 1, static_cast<int>(1000 * left)) > 0;
  }

  int socket_;
  std::size_t room_ = 16 << 10;
  Stopwatch age_;
};

bool is_own_host(const std::string& header, const std::set<std::string>& names) {
  const std::string name = lower_case(header.substr(0, header.rfind(':')));
  return header.starts_with('[') || name.find_first_not_of("0123456789.") == std::string::npos ||
         name == "localhost" || names.contains(name);
}

HttpReply answer(const httplib::Request& request, const HttpServer::Routes::mapped_type& route,
                 const HttpServer::Access& access) {
  if (!access.open_paths.contains(request.path) &&
      !is_own_host(request.get_header_value("Host"), access.host_names)) {
    return {.status = 403,
            .body =
                "this page is not served under that host's name; expected localhost, an address, "
                "or the server's own name\n"};
  }
  try {
    return route(request.params);
  } catch (const InvalidInput& error) {
    return {.status = 400, .body = error.what()};
  } catch (const std::exception& error) {
    return {.status = 500, .body = error.what()};
  }
}

}  // namespace

/// httplib parses and routes. The connections are the listener's.
class HttpServer::Engine final : private httplib::Server {
 public:
  Engine(const Address& address, const Routes& routes, Access access)
      : access_(std::move(access)), listener_(address, kMostConnections) {
    for (const auto& [path, route] : routes) {
      Get(path, [this, own = route](const httplib::Request& request, httplib::Response& response) {
        const HttpReply reply = answer(request, own, access_);
        response.status = reply.status;
        response.set_content(reply.body, reply.media_type);
      });
    }
    set_default_headers({{"Cache-Control", "no-store"},
                         {"X-Content-Type-Options", "nosniff"},
                         {"Content-Security-Policy",
                          "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"}});
    set_payload_max_length(0);
    listener_.start({.take = [this](int socket) { take(socket); }});
  }

  [[nodiscard]] const Address& address() const { return listener_.address(); }

 private:
  void take(int socket) {
    requests_.remove_if([](const std::future<void>& each) {
      return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    requests_.push_back(std::async(std::launch::async, [this, socket] {
      BoundedStream stream(socket);
      bool is_closed = false;
      process_request(stream, /*close_connection=*/true, is_closed, nullptr);
    }));
  }

  Access access_;
  std::list<std::future<void>> requests_;  ///< Destroying one waits for it.
  Listener listener_;                      ///< Last, so that it first breaks their connections off.
};

HttpServer::HttpServer(const Address& address, const Routes& routes, Access access) {
  access.host_names.insert(lower_case(address.host));
  engine_ = std::make_unique<Engine>(address, routes, std::move(access));
}

HttpServer::~HttpServer() = default;

const Address& HttpServer::address() const {
  return engine_->address();
}

}  // namespace unscatter::server
