#include "server/http/http_server.h"

#include <utility>

#include <httplib.h>

#include "core/base/error.h"

namespace unscatter::server {

namespace {

bool names_this_machine(const std::string& host) {
  const std::string name = host.substr(0, host.rfind(':'));
  return name == "127.0.0.1" || name == "localhost";
}

HttpReply answer(const httplib::Request& request, const HttpServer::Routes::mapped_type& route,
                 HttpServer::Audience audience) {
  if (audience == HttpServer::Audience::kLocalBrowser &&
      !names_this_machine(request.get_header_value("Host"))) {
    return {.status = 403, .body = "this page is served only as 127.0.0.1 or localhost"};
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

HttpServer::HttpServer(Address address, const Routes& routes, Audience audience)
    : address_(std::move(address)), server_(std::make_unique<httplib::Server>()) {
  for (const auto& [path, route] : routes) {
    server_->Get(path, [own = route, audience](const httplib::Request& request,
                                               httplib::Response& response) {
      const HttpReply reply = answer(request, own, audience);
      response.status = reply.status;
      response.set_content(reply.body, reply.media_type);
    });
  }
  server_->set_default_headers(
      {{"Cache-Control", "no-store"},
       {"X-Content-Type-Options", "nosniff"},
       {"Content-Security-Policy",
        "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"}});
  // httplib's own options would share a taken port with its owner.
  server_->set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  // Stopping waits for connections that are idle or stuck.
  server_->set_keep_alive_timeout(1);
  server_->set_read_timeout(std::chrono::milliseconds(500));
  server_->set_write_timeout(std::chrono::milliseconds(500));
  server_->set_payload_max_length(0);

  const std::string host = address_.bare_host();
  const int port = address_.port == 0 ? server_->bind_to_any_port(host) : address_.port;
  if (port < 0 || (address_.port != 0 && !server_->bind_to_port(host, port))) {
    throw cannot_listen(address_);
  }
  address_.port = port;

  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  // A stop before this point would be lost.
  while (!server_->is_running()) {
    std::this_thread::yield();
  }
}

HttpServer::~HttpServer() {
  server_->stop();
}

}  // namespace unscatter::server
