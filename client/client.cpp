#include "unscatter/client.h"

#include <utility>

#include <grpcpp/channel.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "client/status.h"
#include "unscatter/v1/status.grpc.pb.h"

namespace unscatter::client {
namespace {

std::shared_ptr<grpc::Channel> connect(const std::string& address, const ConnectOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // Or gRPC would put all of a process's Clients on one socket.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // A lab PC's web proxy is no way to the server next door.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Retries would keep a copy of what has been sent.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  std::shared_ptr<grpc::Channel> channel =
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);

  const auto deadline = std::chrono::system_clock::now() + options.timeout;
  for (auto state = channel->GetState(true); state != GRPC_CHANNEL_READY;
       state = channel->GetState(true)) {
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || !channel->WaitForStateChange(state, deadline)) {
      throw Error(Error::Kind::kUnavailable,
                  "no server answers at " + address +
                      "; expected `unscatter serve` to be listening on that HOST:PORT");
    }
  }
  return channel;
}

}  // namespace

Client::Client(const std::string& address, const ConnectOptions& options)
    : Client(connect(address, options), "the server at " + address) {}

Client::Client(std::shared_ptr<grpc::Channel> channel, std::string name)
    : channel_(std::move(channel)), name_(std::move(name)) {}

v1::GetStatusResponse Client::status() const {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(10));
  v1::GetStatusResponse response;
  check(v1::StatusService::NewStub(channel_)->GetStatus(&context, {}, &response), name_);
  return response;
}

LineStream Client::open_lines(const v1::StreamSetup& setup) const {
  return {channel_, name_, setup};
}

}  // namespace unscatter::client
