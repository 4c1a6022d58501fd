// The gRPC face of each service. The work is elsewhere, in files that need no gRPC headers.
#include "server/services/services.h"

#include "server/services/droplets.h"
#include "server/services/exchange.h"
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

class LineService final : public v1::LineService::StreamedService {
 public:
  explicit LineService(Resources& resources) : resources_(&resources) {}

  grpc::Status InvertLines(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::InvertLinesResponse, v1::InvertLinesRequest>* stream) override {
    return feed<LineSession>("InvertLines", *resources_, *context, *stream, Feed::kLines);
  }

  grpc::Status InvertFrames(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::InvertLinesResponse, v1::InvertLinesRequest>* stream) override {
    return feed<LineSession>("InvertFrames", *resources_, *context, *stream, Feed::kSkinFrames);
  }

 private:
  Resources* resources_;
};

class DropletService final : public v1::DropletService::StreamedService {
 public:
  explicit DropletService(Resources& resources) : resources_(&resources) {}

  grpc::Status SizeFrames(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::SizeFramesResponse, v1::SizeFramesRequest>* stream) override {
    return feed<FrameSession>("SizeFrames", *resources_, *context, *stream);
  }

  grpc::Status StreamedTraceOptics(
      grpc::ServerContext* context,
      Unary<v1::TraceOpticsRequest, v1::TraceOpticsResponse>* stream) override {
    return answer("TraceOptics", *resources_, *context, trace_optics, *stream);
  }

  grpc::Status StreamedTraceOpticsWithProgress(
      grpc::ServerContext* context,
      Reporting<v1::TraceOpticsRequest, v1::TraceOpticsUpdate>* stream) override {
    return answer("TraceOpticsWithProgress", *resources_, *context, trace_optics, *stream);
  }

  grpc::Status StreamedFitDiagrams(
      grpc::ServerContext* context,
      Unary<v1::FitDiagramsRequest, v1::FitDiagramsResponse>* stream) override {
    return answer("FitDiagrams", *resources_, *context, fit_diagrams, *stream);
  }

  grpc::Status StreamedFitDiagramsWithProgress(
      grpc::ServerContext* context,
      Reporting<v1::FitDiagramsRequest, v1::FitDiagramsUpdate>* stream) override {
    return answer("FitDiagramsWithProgress", *resources_, *context, fit_diagrams, *stream);
  }

  grpc::Status StreamedComputeMie(
      grpc::ServerContext* context,
      Unary<v1::ComputeMieRequest, v1::ComputeMieResponse>* stream) override {
    return answer("ComputeMie", *resources_, *context, compute_mie, *stream);
  }

 private:
  Resources* resources_;
};

class MonteCarloService final : public v1::MonteCarloService::StreamedService {
 public:
  explicit MonteCarloService(Resources& resources) : resources_(&resources) {}

  grpc::Status StreamedSimulate(grpc::ServerContext* context,
                                Unary<v1::SimulateRequest, v1::SimulateResponse>* stream) override {
    return answer("Simulate", *resources_, *context, simulate, *stream);
  }

  grpc::Status StreamedSimulateWithProgress(
      grpc::ServerContext* context,
      Reporting<v1::SimulateRequest, v1::SimulateUpdate>* stream) override {
    return answer("SimulateWithProgress", *resources_, *context, simulate, *stream);
  }

 private:
  Resources* resources_;
};

class OrdinatesService final : public v1::OrdinatesService::StreamedService {
 public:
  explicit OrdinatesService(Resources& resources) : resources_(&resources) {}

  grpc::Status StreamedSolve(grpc::ServerContext* context,
                             Unary<v1::SolveRequest, v1::SolveResponse>* stream) override {
    return answer("Solve", *resources_, *context, solve, *stream);
  }

  grpc::Status StreamedSolveWithProgress(
      grpc::ServerContext* context, Reporting<v1::SolveRequest, v1::SolveUpdate>* stream) override {
    return answer("SolveWithProgress", *resources_, *context, solve, *stream);
  }

 private:
  Resources* resources_;
};

class SpectrumService final : public v1::SpectrumService::StreamedService {
 public:
  explicit SpectrumService(Resources& resources) : resources_(&resources) {}

  grpc::Status StreamedForward(grpc::ServerContext* context,
                               Unary<v1::ForwardRequest, v1::ForwardResponse>* stream) override {
    return answer("Forward", *resources_, *context, forward, *stream);
  }

  grpc::Status StreamedForwardWithProgress(
      grpc::ServerContext* context,
      Reporting<v1::ForwardRequest, v1::ForwardUpdate>* stream) override {
    return answer("ForwardWithProgress", *resources_, *context, forward, *stream);
  }

  grpc::Status StreamedFit(grpc::ServerContext* context,
                           Unary<v1::FitRequest, v1::FitResponse>* stream) override {
    return answer("Fit", *resources_, *context, fit, *stream);
  }

  grpc::Status StreamedFitWithProgress(grpc::ServerContext* context,
                                       Reporting<v1::FitRequest, v1::FitUpdate>* stream) override {
    return answer("FitWithProgress", *resources_, *context, fit, *stream);
  }

  grpc::Status StreamedUnmix(grpc::ServerContext* context,
                             Unary<v1::UnmixRequest, v1::UnmixResponse>* stream) override {
    return answer("Unmix", *resources_, *context, unmix, *stream);
  }

 private:
  Resources* resources_;
};

class SuperResolutionService final : public v1::SuperResolutionService::StreamedService {
 public:
  explicit SuperResolutionService(Resources& resources) : resources_(&resources) {}

  grpc::Status StreamedResolve(grpc::ServerContext* context,
                               Unary<v1::ResolveRequest, v1::ResolveResponse>* stream) override {
    return answer("Resolve", *resources_, *context, resolve, *stream);
  }

  grpc::Status StreamedResolveWithProgress(
      grpc::ServerContext* context,
      Reporting<v1::ResolveRequest, v1::ResolveUpdate>* stream) override {
    return answer("ResolveWithProgress", *resources_, *context, resolve, *stream);
  }

  grpc::Status ResolveSeries(grpc::ServerContext* context,
                             grpc::ServerReaderWriter<v1::ResolveSeriesResponse,
                                                      v1::ResolveSeriesRequest>* stream) override {
    return as_job("ResolveSeries", *resources_, *context, [&](Exchange& exchange) {
      resolve_series(
          *resources_, exchange.job(),
          [&](v1::ResolveSeriesRequest& request) { return exchange.wait_for(*stream, request); },
          [&](const v1::ResolveSeriesResponse& reply) { exchange.write(*stream, reply); });
    });
  }

 private:
  Resources* resources_;
};

class StatusService final : public v1::StatusService::StreamedService {
 public:
  explicit StatusService(Resources& resources) : resources_(&resources) {}

  grpc::Status StreamedGetStatus(
      grpc::ServerContext* context,
      Unary<v1::GetStatusRequest, v1::GetStatusResponse>* stream) override {
    return guarded(*resources_, *context, "GetStatus", Needs::kNothing, [&](Call& call) {
      Exchange exchange(*resources_, *context, call);
      exchange.only_request<v1::GetStatusRequest>(*stream);
      exchange.write(*stream, status_of(*resources_));
    });
  }

  grpc::Status StreamedCancelCall(
      grpc::ServerContext* context,
      Unary<v1::CancelCallRequest, v1::CancelCallResponse>* stream) override {
    return guarded(*resources_, *context, "CancelCall", Needs::kOperator, [&](Call& call) {
      Exchange exchange(*resources_, *context, call);
      cancel_call(*resources_, exchange.only_request<v1::CancelCallRequest>(*stream));
      exchange.write(*stream, v1::CancelCallResponse());
    });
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
