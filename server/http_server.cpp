#include "server/http_server.h"

#include <utility>

#include <httplib.h>

namespace unscatter::server {

HttpServer::HttpServer(Address address, const Metrics& metrics)
    : address_(std::move(address)), server_(std::make_unique<httplib::Server>()) {
  server_->Get("/metrics", [&metrics](const httplib::Request&, httplib::Response& response) {
    response.set_content(metrics.text(), "text/plain; version=0.0.4; charset=utf-8");
  });
  // httplib's own options would share a taken port with its owner.
  server_->set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server_->set_keep_alive_timeout(1);  // Stopping waits for idle connections.
  server_->set_payload_max_length(0);

  std::string host = address_.host;
  std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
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
