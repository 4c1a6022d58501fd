#include "server/server.h"

#include <new>
#include <utility>

#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <spdlog/spdlog.h>

#include "core/error.h"
#include "core/version.h"
#include "server/http_server.h"
#include "server/line_session.h"
#include "server/line_wire.h"
#include "server/listen.h"
#include "unscatter/v1/lines.grpc.pb.h"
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
  explicit LineService(Resources& resources) : resources_(&resources) {}

  grpc::Status InvertLines(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::InvertLinesResponse, v1::InvertLinesRequest>* stream) override {
    return guarded("InvertLines", *context, [&] {
      // A write fails only once the client has gone, and then the next read fails too.
      LineSession session(*resources_,
                          [stream](const v1::InvertLinesResponse& reply) { stream->Write(reply); });
      v1::InvertLinesRequest request;
      while (stream->Read(&request)) {
        session.handle(request);
      }
      session.finish();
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
    return guarded("GetStatus", *context, [&] {
      status->set_version(version());
      *status->mutable_device() = to_wire(resources_->engine->device());
      status->set_uptime_seconds(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
      status->set_open_streams(resources_->open_streams);
      status->set_lines_inverted(resources_->metrics.lines(LineOutcome::kInverted));
      status->set_lines_refused(resources_->metrics.lines(LineOutcome::kRefused));
      status->set_lines_skipped(resources_->metrics.lines(LineOutcome::kSkipped));
      status->mutable_limits()->set_max_streams(resources_->limits.max_streams);
      status->mutable_limits()->set_max_line_samples(resources_->limits.max_line_samples);
      status->mutable_limits()->set_max_bands(skin::kMaxBands);
    });
  }

 private:
  Resources* resources_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

struct Server::Parts {
  Parts(std::shared_ptr<Engine> engine, Options given)
      : options(std::move(given)),
        resources{.engine = std::move(engine), .limits = options.limits} {}

  Options options;
  Resources resources;
  LineService lines{resources};
  StatusService status{resources};
  std::optional<HttpServer> http;
  std::unique_ptr<grpc::Server> grpc;
};

Server::Server(std::shared_ptr<Engine> engine, const Options& options)
    : parts_(std::make_unique<Parts>(std::move(engine), options)) {
  if (options.metrics) {
    parts_->http.emplace(*options.metrics, parts_->resources.metrics);
  }
  parts_->grpc = listen(parts_->options.listen, {&parts_->lines, &parts_->status},
                        options.limits.max_message_bytes());
  for (const char* service :
       {v1::LineService::service_full_name(), v1::StatusService::service_full_name()}) {
    parts_->grpc->GetHealthCheckService()->SetServingStatus(service, true);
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
