#include "server/bare_server.h"

#include <vector>

#include <grpcpp/server.h>

#include "server/listen.h"
#include "unscatter/v1/lines.grpc.pb.h"
#include "wire/skin_lines.h"

namespace unscatter::server {
namespace {

v1::InvertLinesResponse empty_maps(const v1::StreamSetup& setup) {
  const LineFormat format{.pixels = static_cast<int>(setup.pixels()),
                          .bands = setup.wavelengths_nm_size()};
  const skin::ResultLayout layout{.dermal_bands =
                                      setup.outputs().dermal_absorption() ? format.bands : 0};
  std::vector<float> block(layout.words(format.pixels));
  v1::InvertLinesResponse response;
  wire::fill(*response.mutable_line()->mutable_maps(), {block.data(), format.pixels, layout},
             format, setup.outputs(), {});
  return response;
}

class BareService final : public v1::LineService::Service {
 public:
  grpc::Status InvertLines(
      grpc::ServerContext* /*context*/,
      grpc::ServerReaderWriter<v1::InvertLinesResponse, v1::InvertLinesRequest>* stream) override {
    v1::InvertLinesRequest request;
    v1::InvertLinesResponse maps;
    while (stream->Read(&request)) {
      v1::InvertLinesResponse other;
      if (request.has_line()) {
        maps.mutable_line()->set_index(request.line().index());
        maps.mutable_line()->set_capture_time_ns(request.line().capture_time_ns());
      } else if (request.has_setup()) {
        maps = empty_maps(request.setup());
        other.mutable_opened();
      } else {
        other.mutable_references();
      }
      stream->Write(request.has_line() ? maps : other);
    }
    return grpc::Status::OK;
  }
};

}  // namespace

void run_bare_server(const Address& address,
                     const std::function<void(const Address& bound)>& while_serving) {
  BareService service;
  Listener listener(address, Limits().with_defaults(0).max_connections);
  const std::unique_ptr<grpc::Server> server =
      listen(&listener, {&service}, {.limits = Limits().with_defaults(0)});
  while_serving(listener.address());
  listener.stop();
  server->Shutdown(std::chrono::system_clock::now());
}

}  // namespace unscatter::server
