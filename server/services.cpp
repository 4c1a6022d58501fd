// The gRPC face of each service. The work is elsewhere, in files that need no gRPC headers.
#include "server/services.h"

#include <spdlog/spdlog.h>

#include "core/error.h"
#include "server/job_wire.h"
#include "server/line_bytes.h"
#include "server/monte_carlo.h"
#include "server/spectra.h"
#include "unscatter/v1/lines.grpc.pb.h"
#include "unscatter/v1/monte_carlo.grpc.pb.h"
#include "unscatter/v1/spectra.grpc.pb.h"
#include "unscatter/v1/status.grpc.pb.h"

namespace unscatter::server {
namespace {

/// Runs the body of a call, and turns what it throws into the call's status.
template <class Body>
grpc::Status guarded(const char* method, const grpc::ServerContext& context, Body body) {
  const auto failed = [&](grpc::StatusCode code, const std::string& message) {
    spdlog::warn("{} from {} failed: {}", method, context.peer(), message);
    return grpc::Status(code, message);
  };
  try {
    body();
    spdlog::info("{} from {} ended", method, context.peer());
    return grpc::Status::OK;
  } catch (const InvalidInput& error) {
    return failed(grpc::INVALID_ARGUMENT, error.what());
  } catch (const Cancelled& error) {
    return failed(grpc::CANCELLED, error.what());
  } catch (const OutOfResources& error) {
    return failed(grpc::RESOURCE_EXHAUSTED, error.what());
  } catch (const std::bad_alloc&) {
    return failed(grpc::RESOURCE_EXHAUSTED, "the server is out of memory; try again later");
  } catch (const DeviceError& error) {
    return failed(grpc::UNAVAILABLE, error.what());
  } catch (const std::exception& error) {
    return failed(grpc::INTERNAL, error.what());
  }
}

class LineService final : public v1::LineService::Service {
 public:
  /// Replaces the generated handler with one that leaves requests unparsed.
  explicit LineService(Resources& resources) : resources_(&resources) {
    using Handler = grpc::internal::BidiStreamingHandler<LineService, grpc::ByteBuffer,
                                                         v1::InvertLinesResponse>;
    MarkMethodStreamed(0, new Handler(&LineService::invert_lines, this));
  }

 private:
  grpc::Status invert_lines(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::InvertLinesResponse, grpc::ByteBuffer>* stream) {
    return guarded("InvertLines", *context, [&] {
      // A write fails only once the client has gone, and then the next read fails too.
      LineSession session(*resources_,
                          [stream](const v1::InvertLinesResponse& reply) { stream->Write(reply); });
      for (grpc::ByteBuffer request; stream->Read(&request); request.Clear()) {
        deliver(request, session);
      }
      session.finish();
    });
  }

  Resources* resources_;
};

/// A batch job's unary call. `job` is a function like `simulate`.
template <class Request, class Response>
grpc::Status answer(const char* method, Resources& resources, grpc::ServerContext& context,
                    Response (*job)(Resources&, const Request&, const JobCall&),
                    const Request& request, Response& response) {
  return guarded(method, context, [&] {
    response = job(resources, request, {.cancelled = [&] { return context.IsCancelled(); }});
  });
}

/// Its twin, which streams progress.
template <class Request, class Response, class Update>
grpc::Status answer(const char* method, Resources& resources, grpc::ServerContext& context,
                    Response (*job)(Resources&, const Request&, const JobCall&),
                    const Request& request, grpc::ServerWriter<Update>& writer) {
  return guarded(method, context, [&] {
    const auto report = [&](const Progress& progress) {
      Update update;
      update.mutable_progress()->set_done(progress.done);
      update.mutable_progress()->set_total(progress.total);
      writer.Write(update);
    };
    Update last;
    *last.mutable_response() = job(
        resources, request, {.cancelled = [&] { return context.IsCancelled(); }, .report = report});
    writer.Write(last);
  });
}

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

class StatusService final : public v1::StatusService::Service {
 public:
  explicit StatusService(Resources& resources) : resources_(&resources) {}

  grpc::Status GetStatus(grpc::ServerContext* context, const v1::GetStatusRequest* /*request*/,
                         v1::GetStatusResponse* status) override {
    return guarded("GetStatus", *context, [&] {
      status->set_version(version());
      *status->mutable_device() = to_wire(resources_->engine->device());
      status->set_uptime_seconds(uptime_.seconds());
      status->set_open_streams(resources_->scheduler.load().streams);
      status->set_running_jobs(resources_->scheduler.load().jobs);
      status->set_lines_inverted(resources_->metrics.lines(LineOutcome::kInverted));
      status->set_lines_refused(resources_->metrics.lines(LineOutcome::kRefused));
      status->set_lines_skipped(resources_->metrics.lines(LineOutcome::kSkipped));
      status->mutable_limits()->set_max_streams(resources_->limits.max_streams);
      status->mutable_limits()->set_max_line_samples(resources_->limits.max_line_samples);
      status->mutable_limits()->set_max_bands(skin::kMaxBands);
      status->mutable_limits()->set_max_jobs(resources_->limits.max_jobs);
      status->mutable_limits()->set_max_photons(resources_->limits.max_photons);
    });
  }

 private:
  Resources* resources_;
  Stopwatch uptime_;
};

}  // namespace

std::vector<NamedService> make_services(Resources& resources) {
  return {
      {v1::LineService::service_full_name(), std::make_shared<LineService>(resources)},
      {v1::MonteCarloService::service_full_name(), std::make_shared<MonteCarloService>(resources)},
      {v1::SpectrumService::service_full_name(), std::make_shared<SpectrumService>(resources)},
      {v1::StatusService::service_full_name(), std::make_shared<StatusService>(resources)},
  };
}

}  // namespace unscatter::server
