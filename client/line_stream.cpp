#include "unscatter/line_stream.h"

#include <chrono>

#include "client/duplex.h"
#include "unscatter/v1/lines.grpc.pb.h"

namespace unscatter::client {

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

LineStream::LineStream(std::shared_ptr<const Link> link, const v1::StreamSetup& setup)
    : call_(std::make_unique<Duplex<v1::InvertLinesRequest, v1::InvertLinesResponse>>(
          std::move(link), &v1::LineService::Stub::InvertLines, setup)) {}

LineStream::LineStream(LineStream&&) noexcept = default;
LineStream& LineStream::operator=(LineStream&&) noexcept = default;
LineStream::~LineStream() = default;

const v1::StreamOpened& LineStream::opened() const {
  return call_->opened();
}

const std::string& LineStream::call_id() const {
  return call_->id();
}

bool LineStream::send_references(const v1::References& references) {
  *call_->request().mutable_references() = references;
  return call_->write();
}

bool LineStream::send(std::uint64_t index, std::span<const std::byte> samples,
                      std::int64_t capture_time_ns) {
  fill(*call_->request().mutable_line(), index, capture_time_ns, samples);
  return call_->write();
}

void LineStream::close() {
  call_->close();
}

void LineStream::cancel() {
  call_->cancel();
}

std::optional<v1::LineResult> LineStream::receive() {
  v1::InvertLinesResponse response;
  while (call_->read(response)) {
    if (response.has_line()) {
      return std::move(*response.mutable_line());
    }
    references_ = response.references();
    if (!references_.error().empty()) {
      throw Error(Error::Kind::kBadInput, references_.error());
    }
  }
  return std::nullopt;
}

}  // namespace unscatter::client
