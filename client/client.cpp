#include "unscatter/client.h"

#include "client/link.h"
#include "unscatter/v1/droplets.grpc.pb.h"
#include "unscatter/v1/monte_carlo.grpc.pb.h"
#include "unscatter/v1/ordinates.grpc.pb.h"
#include "unscatter/v1/spectra.grpc.pb.h"
#include "unscatter/v1/status.grpc.pb.h"

namespace unscatter::client {
namespace {

constexpr std::chrono::seconds kQueryTimeout(10);

void prepare(const Link& link, const JobOptions& options, grpc::ClientContext& context) {
  link.prepare(context);
  if (options.timeout) {
    context.set_deadline(std::chrono::system_clock::now() + *options.timeout);
  }
}

template <class Stub, class Request, class Response>
using Unary = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);

template <class Stub, class Request, class Response>
Response call(const Link& link, Unary<Stub, Request, Response> unary, const Request& request,
              const JobOptions& options) {
  grpc::ClientContext context;
  prepare(link, options, context);
  Response response;
  link.check((Stub(link.channel).*unary)(&context, request, &response), context);
  return response;
}

/// Calls a job's unary RPC, or its twin if the caller wants progress.
template <class Stub, class Request, class Response, class Update>
Response run_job(const Link& link, Unary<Stub, Request, Response> unary,
                 std::unique_ptr<grpc::ClientReader<Update>> (Stub::*twin)(grpc::ClientContext*,
                                                                           const Request&),
                 const Request& request, const JobOptions& options) {
  if (!options.on_progress) {
    return call(link, unary, request, options);
  }
  grpc::ClientContext context;
  prepare(link, options, context);
  Stub stub(link.channel);
  const auto updates = (stub.*twin)(&context, request);
  Response response;
  for (Update update; updates->Read(&update);) {
    if (update.has_response()) {
      response = std::move(*update.mutable_response());
    } else if (!options.on_progress(update.progress())) {
      context.TryCancel();
    }
  }
  link.check(updates->Finish(), context);
  return response;
}

}  // namespace

Client::Client(const std::string& address, const ConnectOptions& options)
    : link_(std::make_shared<const Link>(Link::connect(address, options))) {}

Client::Client(std::shared_ptr<grpc::Channel> channel, std::string name)
    : link_(std::make_shared<const Link>(
          Link{.channel = std::move(channel), .name = std::move(name)})) {}

v1::GetStatusResponse Client::status() const {
  return call(*link_, &v1::StatusService::Stub::GetStatus, v1::GetStatusRequest(),
              {.timeout = kQueryTimeout});
}

void Client::cancel_call(const std::string& id) const {
  v1::CancelCallRequest request;
  request.set_id(id);
  call(*link_, &v1::StatusService::Stub::CancelCall, request, {.timeout = kQueryTimeout});
}

v1::SimulateResponse Client::simulate(const v1::SimulateRequest& request,
                                      const JobOptions& options) const {
  using Stub = v1::MonteCarloService::Stub;
  return run_job(*link_, &Stub::Simulate, &Stub::SimulateWithProgress, request, options);
}

v1::SolveResponse Client::solve(const v1::SolveRequest& request, const JobOptions& options) const {
  using Stub = v1::OrdinatesService::Stub;
  return run_job(*link_, &Stub::Solve, &Stub::SolveWithProgress, request, options);
}

v1::ForwardResponse Client::forward(const v1::ForwardRequest& request,
                                    const JobOptions& options) const {
  using Stub = v1::SpectrumService::Stub;
  return run_job(*link_, &Stub::Forward, &Stub::ForwardWithProgress, request, options);
}

v1::FitResponse Client::fit(const v1::FitRequest& request, const JobOptions& options) const {
  using Stub = v1::SpectrumService::Stub;
  return run_job(*link_, &Stub::Fit, &Stub::FitWithProgress, request, options);
}

v1::UnmixResponse Client::unmix(const v1::UnmixRequest& request) const {
  return call(*link_, &v1::SpectrumService::Stub::Unmix, request, {});
}

v1::TraceOpticsResponse Client::trace_optics(const v1::TraceOpticsRequest& request,
                                             const JobOptions& options) const {
  using Stub = v1::DropletService::Stub;
  return run_job(*link_, &Stub::TraceOptics, &Stub::TraceOpticsWithProgress, request, options);
}

v1::FitDiagramsResponse Client::fit_diagrams(const v1::FitDiagramsRequest& request,
                                             const JobOptions& options) const {
  using Stub = v1::DropletService::Stub;
  return run_job(*link_, &Stub::FitDiagrams, &Stub::FitDiagramsWithProgress, request, options);
}

v1::ComputeMieResponse Client::compute_mie(const v1::ComputeMieRequest& request) const {
  return call(*link_, &v1::DropletService::Stub::ComputeMie, request, {});
}

FrameStream Client::open_frames(const v1::FrameSetup& setup) const {
  return {link_, setup};
}

LineStream Client::open_lines(const v1::StreamSetup& setup) const {
  return {link_, setup};
}

}  // namespace unscatter::client
