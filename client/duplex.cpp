#include "client/duplex.h"

#include <array>

namespace unscatter::client {
namespace {

/// What comes before the contents of a field of bytes or of a message.
std::string field_heading(int field, std::size_t length) {
  using google::protobuf::io::CodedOutputStream;
  std::array<std::uint8_t, 16> bytes{};
  std::uint8_t* end = CodedOutputStream::WriteTagToArray((8 * field) + 2, bytes.data());
  return {bytes.data(), CodedOutputStream::WriteVarint64ToArray(length, end)};
}

}  // namespace

grpc::ByteBuffer serialise(const google::protobuf::Message& request) {
  const grpc::Slice bytes(request.SerializeAsString());
  return {&bytes, 1};
}

grpc::ByteBuffer serialise(std::uint64_t index, std::int64_t capture_time_ns,
                           std::span<const std::byte> samples) {
  v1::Line line;
  line.set_index(index);
  line.set_capture_time_ns(capture_time_ns);
  const std::string heading =
      line.SerializeAsString() + field_heading(v1::Line::kDataFieldNumber, samples.size());
  const std::array parts{grpc::Slice(field_heading(v1::InvertLinesRequest::kLineFieldNumber,
                                                   heading.size() + samples.size()) +
                                     heading),
                         grpc::Slice(samples.data(), samples.size())};
  return {parts.data(), parts.size()};
}

}  // namespace unscatter::client
