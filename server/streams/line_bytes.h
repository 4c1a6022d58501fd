// Reads a line or a frame straight from gRPC's buffers. Parsing it into a message first would copy
// half a megabyte once more, which takes as long as the GPU's kernels.
#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>

#include "server/streams/line_heading.h"

namespace unscatter::server {

/// False, without calling `handle`, unless the request is a line or a frame in its usual form.
bool read_in_place(grpc::ByteBuffer& request,
                   const std::function<void(const IncomingLine&)>& handle);

/// Throws InvalidInput if the request is no such message.
void parse(grpc::ByteBuffer& request, google::protobuf::Message& message);

/// Hands one serialised request to a session.
template <class Session>
void deliver(grpc::ByteBuffer& request, Session& session) {
  if (!read_in_place(request, [&](const IncomingLine& line) { session.handle(line); })) {
    typename Session::Request message;
    parse(request, message);
    session.handle(message);
  }
}

}  // namespace unscatter::server
