#include "unscatter/line_stream.h"

#include <array>
#include <chrono>
#include <utility>

#include <grpcpp/channel.h>

#include "client/link.h"
#include "unscatter/v1/lines.grpc.pb.h"

namespace unscatter::client {
namespace {

using Stream = grpc::ClientReaderWriter<grpc::ByteBuffer, v1::InvertLinesResponse>;

/// As the generated stub does, but for requests that are already serialised.
Stream* open(const Link& link, grpc::ClientContext& context) {
  link.prepare(context);
  const grpc::internal::RpcMethod method("/unscatter.v1.LineService/InvertLines",
                                         grpc::internal::RpcMethod::BIDI_STREAMING);
  return grpc::internal::ClientReaderWriterFactory<
      grpc::ByteBuffer, v1::InvertLinesResponse>::Create(link.channel.get(), method, &context);
}

grpc::ByteBuffer serialise(const v1::InvertLinesRequest& request) {
  const grpc::Slice bytes(request.SerializeAsString());
  return {&bytes, 1};
}

/// What comes before the contents of a field of bytes or of a message.
std::string field_heading(int field, std::size_t length) {
  using google::protobuf::io::CodedOutputStream;
  std::array<std::uint8_t, 16> bytes{};
  std::uint8_t* end = CodedOutputStream::WriteTagToArray((8 * field) + 2, bytes.data());
  return {bytes.data(), CodedOutputStream::WriteVarint64ToArray(length, end)};
}

/// A request of `line` with `samples` as its data, which are copied once. By way of the message
/// they would be copied twice, and the copy is a tenth of a round trip.
grpc::ByteBuffer serialise(const v1::Line& line, std::span<const std::byte> samples) {
  const std::string heading =
      line.SerializeAsString() + field_heading(v1::Line::kDataFieldNumber, samples.size());
  const std::array parts{grpc::Slice(field_heading(v1::InvertLinesRequest::kLineFieldNumber,
                                                   heading.size() + samples.size()) +
                                     heading),
                         grpc::Slice(samples.data(), samples.size())};
  return {parts.data(), parts.size()};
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
  samples.mutable_data()->assign(reinterpret_cast<const char*>(data.data()), data.size());
  return samples;
}

struct LineStream::Call {
  explicit Call(std::shared_ptr<const Link> to)
      : link(std::move(to)), stream(open(*link, context)) {}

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
    link->check(*status, context);
    return false;
  }

  std::shared_ptr<const Link> link;
  grpc::ClientContext context;
  std::unique_ptr<Stream> stream;
  v1::StreamOpened opened;
  std::string id;
  bool closed = false;                 ///< The sender's.
  std::optional<grpc::Status> status;  ///< The receiver's.
};

LineStream::LineStream(std::shared_ptr<const Link> link, const v1::StreamSetup& setup)
    : call_(std::make_unique<Call>(std::move(link))) {
  v1::InvertLinesRequest request;
  *request.mutable_setup() = setup;
  call_->stream->Write(serialise(request));
  v1::InvertLinesResponse response;
  if (!call_->read(response) || !response.has_opened()) {
    throw Error(Error::Kind::kOther, call_->link->name + " did not answer the setup");
  }
  call_->opened = std::move(*response.mutable_opened());
  call_->id = call_id_of(call_->context);
}

LineStream::LineStream(LineStream&&) noexcept = default;
LineStream& LineStream::operator=(LineStream&&) noexcept = default;
LineStream::~LineStream() = default;

const v1::StreamOpened& LineStream::opened() const {
  return call_->opened;
}

const std::string& LineStream::call_id() const {
  return call_->id;
}

bool LineStream::send_references(const v1::References& references) {
  v1::InvertLinesRequest request;
  *request.mutable_references() = references;
  return !call_->closed && call_->stream->Write(serialise(request));
}

bool LineStream::send(std::uint64_t index, std::span<const std::byte> samples,
                      std::int64_t capture_time_ns) {
  v1::Line line;
  line.set_index(index);
  line.set_capture_time_ns(capture_time_ns);
  return !call_->closed && call_->stream->Write(serialise(line, samples));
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
