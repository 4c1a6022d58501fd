#include "server/line_bytes.h"

#include <google/protobuf/io/coded_stream.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include "core/error.h"

namespace unscatter::server {

void deliver(grpc::ByteBuffer& request, LineSession& session) {
  {
    grpc::ProtoBufferReader reader(&request);
    google::protobuf::io::CodedInputStream input(&reader);
    if (const std::optional<IncomingLine> line = read_line_heading(input, request.Length())) {
      session.handle(*line);
      return;
    }
  }
  grpc::ProtoBufferReader reader(&request);
  v1::InvertLinesRequest message;
  if (!message.ParseFromZeroCopyStream(&reader)) {
    throw InvalidInput("a request is not an InvertLinesRequest; expected unscatter.v1's message");
  }
  session.handle(message);
}

}  // namespace unscatter::server
