// Reads a line straight from gRPC's buffers. Parsing it into a message first would copy half a
// megabyte once more, which takes as long as the GPU's kernels.
#pragma once

#include <grpcpp/support/byte_buffer.h>

#include "server/line_session.h"

namespace unscatter::server {

/// Hands one serialised v1::InvertLinesRequest to the session. Throws InvalidInput if it is none.
void deliver(grpc::ByteBuffer& request, LineSession& session);

}  // namespace unscatter::server
