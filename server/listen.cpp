#include "server/listen.h"

#include <mutex>
#include <stdexcept>

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

namespace unscatter::server {

std::unique_ptr<grpc::Server> listen(std::optional<Address>& address,
                                     const std::vector<grpc::Service*>& services,
                                     std::size_t max_message_bytes) {
  static std::once_flag plugins;
  std::call_once(plugins, [] {
    grpc_init();  // Never undone: the last shutdown can wait ten seconds for an idle poller.
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  });

  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(static_cast<int>(max_message_bytes));
  // By default a second server would silently share the port, and get half of the cameras.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  int port = 0;
  if (address) {
    builder.AddListeningPort(address->text(), grpc::InsecureServerCredentials(), &port);
  }
  for (grpc::Service* service : services) {
    builder.RegisterService(service);
  }
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) {
    throw cannot_listen(address.value_or(Address{}));
  }
  if (address) {
    address->port = port;
  }
  return server;
}

}  // namespace unscatter::server
