#include "server/streams/line_heading.h"

#include <google/protobuf/io/coded_stream.h>

#include "unscatter/v1/droplets.pb.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::server {
namespace {

using google::protobuf::io::CodedInputStream;

// A frame is a line on the wire, here and in the client.
static_assert(int{v1::SizeFramesRequest::kFrameFieldNumber} ==
                  v1::InvertLinesRequest::kLineFieldNumber &&
              int{v1::Frame::kIndexFieldNumber} == v1::Line::kIndexFieldNumber &&
              int{v1::Frame::kCaptureTimeNsFieldNumber} == v1::Line::kCaptureTimeNsFieldNumber &&
              int{v1::Frame::kDataFieldNumber} == v1::Line::kDataFieldNumber);

constexpr std::uint32_t number_tag(int field) {
  return 8 * field;
}

constexpr std::uint32_t bytes_tag(int field) {
  return (8 * field) + 2;
}

/// True if the next field is this one, and runs to the message's end.
bool ends_with_field(CodedInputStream& input, std::uint32_t tag, int field, std::size_t size) {
  std::uint32_t length = 0;
  return tag == bytes_tag(field) && input.ReadVarint32(&length) &&
         length == size - input.CurrentPosition();
}

}  // namespace

std::optional<IncomingLine> read_line_heading(CodedInputStream& input, std::size_t size) {
  if (!ends_with_field(input, input.ReadTag(), v1::InvertLinesRequest::kLineFieldNumber, size)) {
    return std::nullopt;
  }
  std::uint32_t tag = input.ReadTag();
  const auto number = [&](int field) {
    std::uint64_t value = 0;
    if (tag == number_tag(field)) {
      tag = input.ReadVarint64(&value) ? input.ReadTag() : 0;
    }
    return value;
  };
  IncomingLine line{
      .index = number(v1::Line::kIndexFieldNumber),
      .capture_time_ns = static_cast<std::int64_t>(number(v1::Line::kCaptureTimeNsFieldNumber))};
  if (!ends_with_field(input, tag, v1::Line::kDataFieldNumber, size)) {
    return std::nullopt;
  }
  line.bytes = size - input.CurrentPosition();
  line.copy_to = [&input](std::span<std::byte> to) {
    input.ReadRaw(to.data(), static_cast<int>(to.size()));
  };
  return line;
}

}  // namespace unscatter::server
