#include "unscatter/line_stream.h"

#include <chrono>

#include "client/resuming_lines.h"

namespace unscatter::client {

std::int64_t now_ns() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}

v1::Samples samples_like(const v1::StreamSetup& setup, std::span<const std::byte> data) {
  v1::Samples samples;
  samples.set_pixels(setup.pixels() * (setup.has_frame() ? setup.frame().rows() : 1));
  samples.set_bands(setup.frame().has_mosaic() ? 1 : setup.wavelengths_nm_size());
  samples.set_sample_type(setup.sample_type());
  samples.set_layout(setup.layout());
  samples.mutable_data()->assign(reinterpret_cast<const char*>(data.data()), data.size());
  return samples;
}

LineStream::LineStream(std::shared_ptr<const Link> link, const v1::StreamSetup& setup)
    : call_(std::make_unique<ResumingLines>(std::move(link), setup)) {}

LineStream::LineStream(LineStream&&) noexcept = default;
LineStream& LineStream::operator=(LineStream&&) noexcept = default;
LineStream::~LineStream() = default;

const v1::StreamOpened& LineStream::opened() const {
  return call_->opened();
}

std::string LineStream::call_id() const {
  return call_->call_id();
}

bool LineStream::send_references(const v1::References& references) {
  return call_->send(
      [&](v1::InvertLinesRequest& request) { *request.mutable_references() = references; });
}

bool LineStream::send(std::uint64_t index, std::span<const std::byte> samples,
                      std::int64_t capture_time_ns) {
  return call_->send([&](v1::InvertLinesRequest& request) {
    fill(*request.mutable_line(), index, capture_time_ns, samples);
  });
}

void LineStream::close() {
  call_->close();
}

void LineStream::cancel() {
  call_->cancel();
}

std::optional<v1::LineResult> LineStream::receive() {
  v1::InvertLinesResponse response;
  while (call_->receive(response)) {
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
