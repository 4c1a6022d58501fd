#include "server/listen.h"

#include <mutex>
#include <stdexcept>

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "server/reflection_limit.h"

namespace unscatter::server {

void start_grpc() {
  static std::once_flag plugins;
  std::call_once(plugins, [] {
    grpc_init();  // Never undone: the last shutdown can wait ten seconds for an idle poller.
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  });
}

std::unique_ptr<grpc::Server> listen(std::optional<Address>& address,
                                     const std::vector<grpc::Service*>& services,
                                     const Listening& how) {
  start_grpc();
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(static_cast<int>(how.limits.max_message_mib * kMebibyte));
  // Each call has a thread. The spare ones refuse calls, answer queries and finish sending results.
  constexpr int kSpareThreads = 128;
  // gRPC receives a request before we can refuse it. Past this, it drops calls.
  const std::size_t buffer_mib = (32 * how.limits.max_message_mib) + (8 * how.limits.max_streams);
  builder.SetResourceQuota(
      grpc::ResourceQuota()
          .SetMaxThreads(how.limits.max_streams + how.limits.max_jobs + kSpareThreads)
          .Resize(buffer_mib * kMebibyte));
  if (how.calls != nullptr) {
    std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> limits;
    limits.push_back(limit_reflection(*how.calls));
    builder.experimental().SetInterceptorCreators(std::move(limits));
  }

  const int keepalive_ms = static_cast<int>(1000 * how.keepalive.count());
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, keepalive_ms);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, keepalive_ms);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Or a client's own pings during a long job would be taken for an attack.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 100);
  // By default a second server would silently share the port, and get half of the cameras.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  int port = 0;
  if (address) {
    builder.AddListeningPort(address->text(),
                             how.credentials ? how.credentials : grpc::InsecureServerCredentials(),
                             &port);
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
