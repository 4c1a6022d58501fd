#include "unscatter/frame_stream.h"

#include "client/duplex.h"
#include "unscatter/v1/droplets.grpc.pb.h"

namespace unscatter::client {

FrameStream::FrameStream(const std::shared_ptr<const Link>& link, const v1::FrameSetup& setup)
    : call_(Duplex<v1::SizeFramesRequest, v1::SizeFramesResponse>::open(
          link, &v1::DropletService::Stub::SizeFrames, setup)) {}

FrameStream::FrameStream(FrameStream&&) noexcept = default;
FrameStream& FrameStream::operator=(FrameStream&&) noexcept = default;
FrameStream::~FrameStream() = default;

const v1::FramesOpened& FrameStream::opened() const {
  return call_->opened();
}

const std::string& FrameStream::call_id() const {
  return call_->id();
}

bool FrameStream::send(std::uint64_t index, std::span<const std::byte> frame,
                       std::int64_t capture_time_ns) {
  fill(*request_.mutable_frame(), index, capture_time_ns, frame);
  return call_->write(request_);
}

void FrameStream::close() {
  call_->close();
}

void FrameStream::cancel() {
  call_->cancel();
}

std::optional<v1::FrameResult> FrameStream::receive() {
  for (v1::SizeFramesResponse response; call_->read(response);) {
    if (response.has_frame()) {
      return std::move(*response.mutable_frame());
    }
  }
  return std::nullopt;
}

}  // namespace unscatter::client
