#include "unscatter/client.h"

#include <future>

#include "client/duplex.h"
#include "unscatter/v1/droplets.grpc.pb.h"
#include "unscatter/v1/monte_carlo.grpc.pb.h"
#include "unscatter/v1/ordinates.grpc.pb.h"
#include "unscatter/v1/spectra.grpc.pb.h"
#include "unscatter/v1/status.grpc.pb.h"
#include "unscatter/v1/superres.grpc.pb.h"

namespace unscatter::client {
namespace {

constexpr std::chrono::seconds kQueryTimeout(10);

/// One for all servers that a call tries.
Deadline deadline_of(const JobOptions& options) {
  return options.timeout ? std::chrono::system_clock::now() + *options.timeout : Deadline::max();
}

template <class Stub, class Request, class Response>
using Unary = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);

template <class Stub, class Request, class Response, class... MovesOn>
Response call(const Link& link, Unary<Stub, Request, Response> unary, const Request& request,
              const JobOptions& options, MovesOn... moves_on) {
  const Deadline deadline = deadline_of(options);
  Response response;
  link.on_any_server(
      [&](const Channel& channel) {
        grpc::ClientContext context;
        link.prepare(context, deadline);
        link.check((Stub(channel).*unary)(&context, request, &response), context);
      },
      moves_on...);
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
  const Deadline deadline = deadline_of(options);
  Response response;
  link.on_any_server([&](const Channel& channel) {
    grpc::ClientContext context;
    link.prepare(context, deadline);
    Stub stub(channel);
    const auto updates = (stub.*twin)(&context, request);
    bool gave_up = false;
    for (Update update; updates->Read(&update);) {
      if (update.has_response()) {
        response = std::move(*update.mutable_response());
      } else if (!options.on_progress(update.progress())) {
        gave_up = true;
        context.TryCancel();
      }
    }
    link.check(updates->Finish(), context, gave_up);
  });
  return response;
}

using SeriesCall = Duplex<v1::ResolveSeriesRequest, v1::ResolveSeriesResponse>;

/// Stops early if the call has ended, whose status then says why.
void send_series(SeriesCall& series, const std::function<std::span<const float>()>& source) {
  constexpr std::size_t kChunkValues = 200'000;  // Under the least limit that a server can have.
  v1::ResolveSeriesRequest request;
  for (std::span<const float> values = source(); !values.empty();
       values = values.empty() ? source() : values) {
    const std::span<const float> chunk = values.first(std::min(values.size(), kChunkValues));
    request.mutable_values()->assign(reinterpret_cast<const char*>(chunk.data()),
                                     chunk.size_bytes());
    values = values.subspan(chunk.size());
    if (!series.write(request)) {
      return;
    }
  }
}

}  // namespace

Client::Client(const std::string& address, const ConnectOptions& options)
    : link_(std::make_shared<const Link>(address, options)) {}

Client::Client(std::shared_ptr<grpc::Channel> channel, std::string name)
    : link_(std::make_shared<const Link>(std::move(channel), std::move(name))) {}

v1::GetStatusResponse Client::status() const {
  return call(*link_, &v1::StatusService::Stub::GetStatus, v1::GetStatusRequest(),
              {.timeout = kQueryTimeout});
}

void Client::cancel_call(const std::string& id) const {
  v1::CancelCallRequest request;
  request.set_id(id);
  // Only one of the servers knows it.
  call(
      *link_, &v1::StatusService::Stub::CancelCall, request, {.timeout = kQueryTimeout},
      +[](const Error& error) {
        return error.may_retry() || error.kind() == Error::Kind::kBadInput;
      });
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

v1::ResolveResponse Client::resolve(const v1::ResolveRequest& request,
                                    const JobOptions& options) const {
  using Stub = v1::SuperResolutionService::Stub;
  return run_job(*link_, &Stub::Resolve, &Stub::ResolveWithProgress, request, options);
}

v1::ResolveReport Client::resolve_series(const v1::SeriesSetup& setup,
                                         const std::function<std::span<const float>()>& source,
                                         const std::function<void(std::span<const float>)>& sink,
                                         const JobOptions& options) const {
  const auto series = SeriesCall::open(link_, &v1::SuperResolutionService::Stub::ResolveSeries,
                                       setup, deadline_of(options));
  const auto failure_of = [&](const auto& work) -> std::exception_ptr {
    try {
      work();
      return nullptr;
    } catch (...) {
      series->cancel();
      return std::current_exception();
    }
  };
  std::future<std::exception_ptr> sending = std::async(std::launch::async, failure_of, [&] {
    send_series(*series, source);
    series->close();
  });
  v1::ResolveReport report;
  const std::exception_ptr sink_failure = failure_of([&] {
    for (v1::ResolveSeriesResponse response; series->read(response);) {
      if (const std::string& bytes = response.values(); !bytes.empty()) {
        sink({reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float)});
      } else if (response.has_report()) {
        report = response.report();
      } else if (response.has_progress() && options.on_progress &&
                 !options.on_progress(response.progress())) {
        series->cancel();
      }
    }
  });
  // The source's failure cancels the call, which then fails too.
  const std::exception_ptr source_failure = sending.get();
  if (source_failure || sink_failure) {
    std::rethrow_exception(source_failure ? source_failure : sink_failure);
  }
  return report;
}

FrameStream Client::open_frames(const v1::FrameSetup& setup) const {
  return {link_, setup};
}

LineStream Client::open_lines(const v1::StreamSetup& setup) const {
  return {link_, setup};
}

}  // namespace unscatter::client
