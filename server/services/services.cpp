// The gRPC face of each service. The work is elsewhere, in files that need no gRPC headers.
#include "server/services/services.h"

#include "server/runtime/guard.h"
#include "server/services/droplets.h"
#include "server/services/mcml.h"
#include "server/services/ordinates.h"
#include "server/services/skin.h"
#include "server/services/status.h"
#include "server/services/superres.h"
#include "server/streams/frame_session.h"
#include "server/streams/line_session.h"
#include "unscatter/v1/droplets.grpc.pb.h"
#include "unscatter/v1/lines.grpc.pb.h"
#include "unscatter/v1/monte_carlo.grpc.pb.h"
#include "unscatter/v1/ordinates.grpc.pb.h"
#include "unscatter/v1/spectra.grpc.pb.h"
#include "unscatter/v1/status.grpc.pb.h"
#include "unscatter/v1/superres.grpc.pb.h"

namespace unscatter::server {
namespace {

JobCall job_call(const grpc::ServerContext& context, Call& call) {
  return {.call = &call, .cancelled = [&] { return context.IsCancelled() || call.ending(); }};
}

template <class Stream, class Message>
void write_to(Stream& stream, Call& call, const Message& message) {
  call.set_sending(true);
  stream.Write(message);
  call.set_sending(false);
}

/// False at the stream's end. gRPC says the same of bytes that do not parse, so the request gets a
/// mark beforehand, which only an attempt to parse wipes out.
template <class Stream, class Message>
bool read_from(Stream& stream, Message& request) {
  constexpr int kMark = google::protobuf::FieldDescriptor::kFirstReservedNumber;
  google::protobuf::UnknownFieldSet& unknown =
      *Message::GetReflection()->MutableUnknownFields(&request);
  unknown.Clear();
  unknown.AddVarint(kMark, 0);
  const bool came = stream.Read(&request);
  if (!came && (unknown.empty() || unknown.field(0).number() != kMark)) {
    throw InvalidInput("a request is no " + Message::GetDescriptor()->name() +
                       "; expected unscatter.v1's message");
  }
  return came;
}

/// A camera's call.
template <class Session, class Request, class Response>
grpc::Status feed(const char* method, Resources& resources, grpc::ServerContext& context,
                  grpc::ServerReaderWriter<Response, Request>& stream) {
  return guarded(resources, context, method, Needs::kStream, [&](Call& call) {
    // A write fails only once the client has gone, and then the next read fails too.
    Session session(resources, job_call(context, call), [&](const Response& reply) {
      write_to(stream, call, reply);
      call.count_answer();
    });
    bool dropped = false;
    for (Request request; read_from(stream, request);) {
      if (call.accept_request()) {
        session.handle(request);
      } else {
        dropped = true;
      }
    }
    if (dropped) {
      throw Refusal(Calls::stopping());
    }
  });
}

class LineService final : public v1::LineService::Service {
 public:
  explicit LineService(Resources& resources) : resources_(&resources) {}

  grpc::Status InvertLines(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::InvertLinesResponse, v1::InvertLinesRequest>* stream) override {
    return feed<LineSession>("InvertLines", *resources_, *context, *stream);
  }

 private:
  Resources* resources_;
};

/// A batch job's unary call. `job` is a function like `simulate`.
template <class Request, class Response>
grpc::Status answer(const char* method, Resources& resources, grpc::ServerContext& context,
                    Response (*job)(Resources&, const Request&, const JobCall&),
                    const Request& request, Response& response) {
  return guarded(resources, context, method, Needs::kJob,
                 [&](Call& call) { response = job(resources, request, job_call(context, call)); });
}

/// Its twin, which streams progress.
template <class Request, class Response, class Update>
grpc::Status answer(const char* method, Resources& resources, grpc::ServerContext& context,
                    Response (*job)(Resources&, const Request&, const JobCall&),
                    const Request& request, grpc::ServerWriter<Update>& writer) {
  return guarded(resources, context, method, Needs::kJob, [&](Call& call) {
    JobCall reporting = job_call(context, call);
    reporting.report = [&](const Progress& progress) {
      Update update;
      *update.mutable_progress() = wire::to_wire(progress);
      write_to(writer, call, update);
    };
    Update last;
    *last.mutable_response() = job(resources, request, reporting);
    write_to(writer, call, last);
  });
}

class DropletService final : public v1::DropletService::Service {
 public:
  explicit DropletService(Resources& resources) : resources_(&resources) {}

  grpc::Status SizeFrames(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::SizeFramesResponse, v1::SizeFramesRequest>* stream) override {
    return feed<FrameSession>("SizeFrames", *resources_, *context, *stream);
  }

  grpc::Status TraceOptics(grpc::ServerContext* context, const v1::TraceOpticsRequest* request,
                           v1::TraceOpticsResponse* response) override {
    return answer("TraceOptics", *resources_, *context, trace_optics, *request, *response);
  }

  grpc::Status TraceOpticsWithProgress(grpc::ServerContext* context,
                                       const v1::TraceOpticsRequest* request,
                                       grpc::ServerWriter<v1::TraceOpticsUpdate>* writer) override {
    return answer("TraceOpticsWithProgress", *resources_, *context, trace_optics, *request,
                  *writer);
  }

  grpc::Status FitDiagrams(grpc::ServerContext* context, const v1::FitDiagramsRequest* request,
                           v1::FitDiagramsResponse* response) override {
    return answer("FitDiagrams", *resources_, *context, fit_diagrams, *request, *response);
  }

  grpc::Status FitDiagramsWithProgress(grpc::ServerContext* context,
                                       const v1::FitDiagramsRequest* request,
                                       grpc::ServerWriter<v1::FitDiagramsUpdate>* writer) override {
    return answer("FitDiagramsWithProgress", *resources_, *context, fit_diagrams, *request,
                  *writer);
  }

  grpc::Status ComputeMie(grpc::ServerContext* context, const v1::ComputeMieRequest* request,
                          v1::ComputeMieResponse* response) override {
    return answer("ComputeMie", *resources_, *context, compute_mie, *request, *response);
  }

 private:
  Resources* resources_;
};

class MonteCarloService final : public v1::MonteCarloService::Service {
 public:
  explicit MonteCarloService(Resources& resources) : resources_(&resources) {}

  grpc::Status Simulate(grpc::ServerContext* context, const v1::SimulateRequest* request,
                        v1::SimulateResponse* response) override {
    return answer("Simulate", *resources_, *context, simulate, *request, *response);
  }

  grpc::Status SimulateWithProgress(grpc::ServerContext* context,
                                    const v1::SimulateRequest* request,
                                    grpc::ServerWriter<v1::SimulateUpdate>* writer) override {
    return answer("SimulateWithProgress", *resources_, *context, simulate, *request, *writer);
  }

 private:
  Resources* resources_;
};

class OrdinatesService final : public v1::OrdinatesService::Service {
 public:
  explicit OrdinatesService(Resources& resources) : resources_(&resources) {}

  grpc::Status Solve(grpc::ServerContext* context, const v1::SolveRequest* request,
                     v1::SolveResponse* response) override {
    return answer("Solve", *resources_, *context, solve, *request, *response);
  }

  grpc::Status SolveWithProgress(grpc::ServerContext* context, const v1::SolveRequest* request,
                                 grpc::ServerWriter<v1::SolveUpdate>* writer) override {
    return answer("SolveWithProgress", *resources_, *context, solve, *request, *writer);
  }

 private:
  Resources* resources_;
};

class SpectrumService final : public v1::SpectrumService::Service {
 public:
  explicit SpectrumService(Resources& resources) : resources_(&resources) {}

  grpc::Status Forward(grpc::ServerContext* context, const v1::ForwardRequest* request,
                       v1::ForwardResponse* response) override {
    return answer("Forward", *resources_, *context, forward, *request, *response);
  }

  grpc::Status ForwardWithProgress(grpc::ServerContext* context, const v1::ForwardRequest* request,
                                   grpc::ServerWriter<v1::ForwardUpdate>* writer) override {
    return answer("ForwardWithProgress", *resources_, *context, forward, *request, *writer);
  }

  grpc::Status Fit(grpc::ServerContext* context, const v1::FitRequest* request,
                   v1::FitResponse* response) override {
    return answer("Fit", *resources_, *context, fit, *request, *response);
  }

  grpc::Status FitWithProgress(grpc::ServerContext* context, const v1::FitRequest* request,
                               grpc::ServerWriter<v1::FitUpdate>* writer) override {
    return answer("FitWithProgress", *resources_, *context, fit, *request, *writer);
  }

  grpc::Status Unmix(grpc::ServerContext* context, const v1::UnmixRequest* request,
                     v1::UnmixResponse* response) override {
    return answer("Unmix", *resources_, *context, unmix, *request, *response);
  }

 private:
  Resources* resources_;
};

class SuperResolutionService final : public v1::SuperResolutionService::Service {
 public:
  explicit SuperResolutionService(Resources& resources) : resources_(&resources) {}

  grpc::Status Resolve(grpc::ServerContext* context, const v1::ResolveRequest* request,
                       v1::ResolveResponse* response) override {
    return answer("Resolve", *resources_, *context, resolve, *request, *response);
  }

  grpc::Status ResolveWithProgress(grpc::ServerContext* context, const v1::ResolveRequest* request,
                                   grpc::ServerWriter<v1::ResolveUpdate>* writer) override {
    return answer("ResolveWithProgress", *resources_, *context, resolve, *request, *writer);
  }

  grpc::Status ResolveSeries(grpc::ServerContext* context,
                             grpc::ServerReaderWriter<v1::ResolveSeriesResponse,
                                                      v1::ResolveSeriesRequest>* stream) override {
    return guarded(*resources_, *context, "ResolveSeries", Needs::kJob, [&](Call& call) {
      const auto read = [&](v1::ResolveSeriesRequest& request) {
        call.set_receiving(true);
        const bool came = read_from(*stream, request);
        call.set_receiving(false);
        return came;
      };
      resolve_series(
          *resources_, job_call(*context, call), read,
          [&](const v1::ResolveSeriesResponse& reply) { write_to(*stream, call, reply); });
    });
  }

 private:
  Resources* resources_;
};

class StatusService final : public v1::StatusService::Service {
 public:
  explicit StatusService(Resources& resources) : resources_(&resources) {}

  grpc::Status GetStatus(grpc::ServerContext* context, const v1::GetStatusRequest* /*request*/,
                         v1::GetStatusResponse* status) override {
    return guarded(*resources_, *context, "GetStatus", Needs::kNothing,
                   [&](Call& /*call*/) { *status = status_of(*resources_); });
  }
  grpc::Status CancelCall(grpc::ServerContext* context, const v1::CancelCallRequest* request,
                          v1::CancelCallResponse* /*response*/) override {
    return guarded(*resources_, *context, "CancelCall", Needs::kOperator,
                   [&](Call& /*call*/) { cancel_call(*resources_, *request); });
  }

 private:
  Resources* resources_;
};

}  // namespace

std::vector<NamedService> make_services(Resources& resources) {
  return {
      {v1::DropletService::service_full_name(), std::make_shared<DropletService>(resources)},
      {v1::LineService::service_full_name(), std::make_shared<LineService>(resources)},
      {v1::MonteCarloService::service_full_name(), std::make_shared<MonteCarloService>(resources)},
      {v1::OrdinatesService::service_full_name(), std::make_shared<OrdinatesService>(resources)},
      {v1::SpectrumService::service_full_name(), std::make_shared<SpectrumService>(resources)},
      {v1::StatusService::service_full_name(), std::make_shared<StatusService>(resources)},
      {v1::SuperResolutionService::service_full_name(),
       std::make_shared<SuperResolutionService>(resources)},
  };
}

std::vector<std::string> methods_of(const NamedService& service) {
  const google::protobuf::ServiceDescriptor& descriptor =
      *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(service.name);
  std::vector<std::string> methods(descriptor.method_count());
  for (int i = 0; i < descriptor.method_count(); ++i) {
    methods[i] = descriptor.method(i)->name();
  }
  return methods;
}

}  // namespace unscatter::server
