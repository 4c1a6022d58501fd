#include "unscatter/line_stream.h"

#include <chrono>
#include <utility>

#include <grpcpp/channel.h>

#include "client/status.h"
#include "unscatter/v1/lines.grpc.pb.h"

namespace unscatter::client {
namespace {

void assign(std::string& to, std::span<const std::byte> from) {
  to.assign(reinterpret_cast<const char*>(from.data()), from.size());
}

}  // namespace

std::int64_t now_ns() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}

v1::Samples samples_like(const v1::StreamSetup& setup, std::span<const std::byte> data) {
  v1::Samples samples;
  samples.set_pixels(setup.pixels());
  samples.set_bands(setup.wavelengths_nm_size());
  samples.set_sample_type(setup.sample_type());
  samples.set_layout(setup.layout());
  assign(*samples.mutable_data(), data);
  return samples;
}

struct LineStream::Call {
  Call(const std::shared_ptr<grpc::Channel>& channel, std::string name)
      : server(std::move(name)), stream(v1::LineService::NewStub(channel)->InvertLines(&context)) {}

  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  ~Call() {
    if (!status) {
      context.TryCancel();
      stream->Finish();
    }
  }

  /// False at the stream's good end.
  bool read(v1::InvertLinesResponse& response) {
    if (!status && stream->Read(&response)) {
      return true;
    }
    if (!status) {
      status = stream->Finish();
    }
    check(*status, server);
    return false;
  }

  std::string server;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReaderWriter<v1::InvertLinesRequest, v1::InvertLinesResponse>> stream;
  v1::StreamOpened opened;
  v1::InvertLinesRequest line_request;  ///< The sender's, kept for its buffer.
  bool closed = false;                  ///< The sender's.
  std::optional<grpc::Status> status;   ///< The receiver's.
};

LineStream::LineStream(const std::shared_ptr<grpc::Channel>& channel, const std::string& server,
                       const v1::StreamSetup& setup)
    : call_(std::make_unique<Call>(channel, server)) {
  v1::InvertLinesRequest request;
  *request.mutable_setup() = setup;
  call_->stream->Write(request);
  v1::InvertLinesResponse response;
  if (!call_->read(response) || !response.has_opened()) {
    throw Error(Error::Kind::kOther, server + " did not answer the setup");
  }
  call_->opened = std::move(*response.mutable_opened());
}

LineStream::LineStream(LineStream&&) noexcept = default;
LineStream& LineStream::operator=(LineStream&&) noexcept = default;
LineStream::~LineStream() = default;

const v1::StreamOpened& LineStream::opened() const {
  return call_->opened;
}

bool LineStream::send_references(const v1::References& references) {
  v1::InvertLinesRequest request;
  *request.mutable_references() = references;
  return !call_->closed && call_->stream->Write(request);
}

bool LineStream::send(std::uint64_t index, std::span<const std::byte> samples,
                      std::int64_t capture_time_ns) {
  v1::Line& line = *call_->line_request.mutable_line();
  line.set_index(index);
  line.set_capture_time_ns(capture_time_ns);
  assign(*line.mutable_data(), samples);
  return !call_->closed && call_->stream->Write(call_->line_request);
}

void LineStream::close() {
  if (!std::exchange(call_->closed, true)) {
    call_->stream->WritesDone();
  }
}

void LineStream::cancel() {
  call_->context.TryCancel();
}

std::optional<v1::LineResult> LineStream::receive() {
  v1::InvertLinesResponse response;
  while (call_->read(response)) {
    if (response.has_line()) {
      return std::move(*response.mutable_line());
    }
    if (!response.references().error().empty()) {
      throw Error(Error::Kind::kBadInput, response.references().error());
    }
  }
  return std::nullopt;
}

}  // namespace unscatter::client
