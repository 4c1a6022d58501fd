#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace unscatter::client {

/// A call that failed. `what()` is the server's message where it sent one.
class Error : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    kBadInput,     ///< The request is wrong, and would fail again.
    kUnavailable,  ///< The server is not there, went away, or lost its device.
    kNoRoom,       ///< The server is full, or the message is past its limit.
    kCancelled,
    kDeadline,
    kOther,
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace unscatter::client
