#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "unscatter/error.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::client {

class Link;
class ResumingLines;

/// Nanoseconds on this machine's steady clock: the default capture time.
std::int64_t now_ns();

/// One camera's stream, from Client::open_lines.
///
/// One thread may send while another receives. A single thread can alternate `send` and `receive`;
/// if it only sends, the server stops reading and `send` blocks. Destroying the stream cancels it.
///
/// If its server goes away, or ends it after a long pause, it goes on there or on another server,
/// with the same references and the lines that were not answered. See ConnectOptions::reconnect.
class LineStream {
 public:
  LineStream(LineStream&&) noexcept;
  LineStream& operator=(LineStream&&) noexcept;
  ~LineStream();

  /// The settings in use, and the server's version and device.
  [[nodiscard]] const v1::StreamOpened& opened() const;
  /// The present call's id in the server's log and status.
  [[nodiscard]] std::string call_id() const;

  /// Both return false once the stream has ended. `receive` then says why.
  bool send_references(const v1::References& references);
  bool send(std::uint64_t index, std::span<const std::byte> samples,
            std::int64_t capture_time_ns = now_ns());

  /// Says that nothing more will be sent. Lines already sent are still answered.
  void close();

  /// Ends the stream at once. Any thread may call it.
  void cancel();

  /// The next line's answer, in the order of sending, or nothing after the last of a closed stream.
  /// Throws if the stream broke for good. Also throws kBadInput where references were refused,
  /// after which the stream can go on.
  std::optional<v1::LineResult> receive();

  /// The answer to the last references that `receive` has passed, for the receiving thread.
  [[nodiscard]] const v1::ReferencesResult& references() const { return references_; }

 private:
  friend class Client;
  LineStream(std::shared_ptr<const Link> link, const v1::StreamSetup& setup);

  std::unique_ptr<ResumingLines> call_;
  v1::ReferencesResult references_;
};

/// The values in one of the `bytes` fields of v1::SkinMaps: floats, or std::uint32_t for `flags`.
template <class Value = float>
std::vector<Value> values(const std::string& bytes) {
  std::vector<Value> result(bytes.size() / sizeof(Value));
  if (!result.empty()) {
    std::memcpy(result.data(), bytes.data(), result.size() * sizeof(Value));
  }
  return result;
}

/// A reference with the shape, type and layout of the setup's own lines or frames.
v1::Samples samples_like(const v1::StreamSetup& setup, std::span<const std::byte> data);

}  // namespace unscatter::client
