#include "server/streams/line_bytes.h"

#include <google/protobuf/io/coded_stream.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include "core/base/error.h"

namespace unscatter::server {

bool read_in_place(grpc::ByteBuffer& request,
                   const std::function<void(const IncomingLine&)>& handle) {
  grpc::ProtoBufferReader reader(&request);
  google::protobuf::io::CodedInputStream input(&reader);
  const std::optional<IncomingLine> line = read_line_heading(input, request.Length());
  if (line) {
    handle(*line);
  }
  return line.has_value();
}

void parse(grpc::ByteBuffer& request, google::protobuf::Message& message) {
  grpc::ProtoBufferReader reader(&request);
  if (!message.ParseFromZeroCopyStream(&reader)) {
    throw InvalidInput("a request is no " + message.GetDescriptor()->name() +
                       "; expected unscatter.v1's message");
  }
}

}  // namespace unscatter::server
