#include "unscatter/client.h"

#include <mutex>
#include <utility>

#include <grpcpp/channel.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "client/status.h"
#include "unscatter/v1/monte_carlo.grpc.pb.h"
#include "unscatter/v1/spectra.grpc.pb.h"
#include "unscatter/v1/status.grpc.pb.h"

namespace unscatter::client {
namespace {

std::shared_ptr<grpc::Channel> connect(const std::string& address, const ConnectOptions& options) {
  // Never undone: gRPC's last shutdown can wait ten seconds for an idle poller.
  static std::once_flag started;
  std::call_once(started, grpc_init);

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

/// Calls a job's unary RPC, or its twin if the caller wants progress.
template <class Stub, class Request, class Response, class Update>
Response run_job(Stub& stub,
                 grpc::Status (Stub::*unary)(grpc::ClientContext*, const Request&, Response*),
                 std::unique_ptr<grpc::ClientReader<Update>> (Stub::*twin)(grpc::ClientContext*,
                                                                           const Request&),
                 const Request& request, const JobOptions& options, const std::string& server) {
  grpc::ClientContext context;
  if (options.timeout) {
    context.set_deadline(std::chrono::system_clock::now() + *options.timeout);
  }
  Response response;
  if (!options.on_progress) {
    check((stub.*unary)(&context, request, &response), server);
    return response;
  }
  const auto updates = (stub.*twin)(&context, request);
  for (Update update; updates->Read(&update);) {
    if (update.has_response()) {
      response = std::move(*update.mutable_response());
    } else if (!options.on_progress(update.progress())) {
      context.TryCancel();
    }
  }
  check(updates->Finish(), server);
  return response;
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

v1::SimulateResponse Client::simulate(const v1::SimulateRequest& request,
                                      const JobOptions& options) const {
  using Stub = v1::MonteCarloService::Stub;
  Stub stub(channel_);
  return run_job(stub, &Stub::Simulate, &Stub::SimulateWithProgress, request, options, name_);
}

v1::ForwardResponse Client::forward(const v1::ForwardRequest& request,
                                    const JobOptions& options) const {
  using Stub = v1::SpectrumService::Stub;
  Stub stub(channel_);
  return run_job(stub, &Stub::Forward, &Stub::ForwardWithProgress, request, options, name_);
}

v1::FitResponse Client::fit(const v1::FitRequest& request, const JobOptions& options) const {
  using Stub = v1::SpectrumService::Stub;
  Stub stub(channel_);
  return run_job(stub, &Stub::Fit, &Stub::FitWithProgress, request, options, name_);
}

v1::UnmixResponse Client::unmix(const v1::UnmixRequest& request) const {
  grpc::ClientContext context;
  v1::UnmixResponse response;
  check(v1::SpectrumService::Stub(channel_).Unmix(&context, request, &response), name_);
  return response;
}

LineStream Client::open_lines(const v1::StreamSetup& setup) const {
  return {channel_, name_, setup};
}

}  // namespace unscatter::client
