#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

namespace google::protobuf::io {
class CodedInputStream;
}

namespace unscatter::server {

/// A line, or a frame, whose samples still lie where they arrived.
struct IncomingLine {
  std::uint64_t index;
  std::int64_t capture_time_ns;
  std::size_t bytes;
  std::function<void(std::span<std::byte>)> copy_to;  ///< At most once, and all `bytes`.
};

/// A view of a v1::Line or a v1::Frame.
template <class Message>
IncomingLine incoming(const Message& parsed) {
  return {.index = parsed.index(),
          .capture_time_ns = parsed.capture_time_ns(),
          .bytes = parsed.data().size(),
          .copy_to = [&parsed](std::span<std::byte> to) {
            parsed.data().copy(reinterpret_cast<char*>(to.data()), to.size());
          }};
}

/// Reads up to the samples, if the request is a line or a frame as every protobuf library writes
/// one: its known fields, each once and in order. Anything else is left to the full parser.
std::optional<IncomingLine> read_line_heading(google::protobuf::io::CodedInputStream& input,
                                              std::size_t size);

}  // namespace unscatter::server
