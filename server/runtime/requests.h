// Reading a request: only after the guard, and only once it is known what parsing will take.
#pragma once

#include <functional>

#include "core/base/error.h"
#include "unscatter/raw_requests.h"

namespace unscatter::server {

/// Is told the bytes of memory that a request will take, and may throw.
using Claim = std::function<void(std::uint64_t bytes)>;

/// Merges it into `request`, and inflates it if it is compressed. Throws InvalidInput if it is not
/// such a message, and Refusal if it is over `most_bytes` or has far more parts than its size
/// explains.
void parse_request(grpc::ByteBuffer& bytes, std::uint64_t most_bytes, const Claim& claim,
                   google::protobuf::Message& request);

/// A large frame is parsed into the buffer of the one before, since faulting in new pages takes
/// longer than the copy.
template <class Request>
void clear_for_reuse(Request& request, std::size_t next_bytes) {
  if constexpr (requires { request.line().data(); }) {
    if (request.has_line() && next_bytes > (16 << 20)) {
      request.mutable_line()->Clear();
      request.DiscardUnknownFields();
      return;
    }
  }
  request.Clear();
}

/// False at the stream's end.
template <class Stream, class Request>
bool read_request(Stream& stream, std::uint64_t most_bytes, const Claim& claim, Request& request) {
  static_assert(
      std::is_base_of_v<v1::RawRequestTraits<Request>, grpc::SerializationTraits<Request>>,
      "a request must be listed in raw_requests.h");
  grpc::ByteBuffer bytes;
  v1::raw_request = &bytes;
  const bool came = stream.Read(&request);
  v1::raw_request = nullptr;
  if (came) {
    clear_for_reuse(request, bytes.Length());
    parse_request(bytes, most_bytes, claim, request);
  }
  return came;
}

}  // namespace unscatter::server
