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

/// A line whose samples still lie where they arrived.
struct IncomingLine {
  std::uint64_t index;
  std::int64_t capture_time_ns;
  std::size_t bytes;
  std::function<void(std::span<std::byte>)> copy_to;  ///< At most once, and all `bytes`.
};

/// Reads up to the samples, if the request is a line as every protobuf library writes one: its
/// known fields, each once and in order. Anything else is left to the full parser.
std::optional<IncomingLine> read_line_heading(google::protobuf::io::CodedInputStream& input,
                                              std::size_t size);

}  // namespace unscatter::server
