#include "server/server.h"

#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include "server/http/http_server.h"
#include "server/listen.h"
#include "server/services.h"

namespace unscatter::server {

struct Server::Parts {
  Parts(std::shared_ptr<Engine> engine, Options given)
      : options(std::move(given)),
        resources{.engine = std::move(engine), .limits = options.limits} {}

  Options options;
  Resources resources;
  std::vector<NamedService> services = make_services(resources);
  std::optional<HttpServer> http;
  std::unique_ptr<grpc::Server> grpc;
};

Server::Server(std::shared_ptr<Engine> engine, const Options& options)
    : parts_(std::make_unique<Parts>(std::move(engine), options)) {
  if (options.metrics) {
    const auto scrape = [&metrics = parts_->resources.metrics](const HttpServer::Query&) {
      return HttpReply{.media_type = "text/plain; version=0.0.4; charset=utf-8",
                       .body = metrics.text()};
    };
    parts_->http.emplace(*options.metrics, HttpServer::Routes{{"/metrics", scrape}});
  }
  std::vector<grpc::Service*> services;
  for (const NamedService& each : parts_->services) {
    services.push_back(each.service.get());
  }
  parts_->grpc = listen(parts_->options.listen, services, options.limits.max_message_bytes());
  for (const NamedService& each : parts_->services) {
    parts_->grpc->GetHealthCheckService()->SetServingStatus(each.name, true);
  }
}

Server::~Server() {
  parts_->grpc->GetHealthCheckService()->Shutdown();
  parts_->grpc->Shutdown(std::chrono::system_clock::now() + parts_->options.grace);
}

std::string Server::address() const {
  const std::optional<Address>& address = parts_->options.listen;
  return address ? address->text() : "";
}

std::string Server::metrics_address() const {
  const std::optional<HttpServer>& http = parts_->http;
  return http ? http->address().text() : "";
}

std::shared_ptr<grpc::Channel> Server::in_process_channel() const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return parts_->grpc->InProcessChannel(arguments);
}

}  // namespace unscatter::server
