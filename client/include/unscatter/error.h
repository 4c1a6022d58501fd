#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace unscatter::client {

/// A call that failed. `what()` holds the server's message where it sent one.
class Error : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    kBadInput,     ///< The request is wrong, and would fail again.
    kUnavailable,  ///< The server is not there, went away, or lost its device.
    kNoRoom,       ///< The server is full, or the request is past its limits.
    kCancelled,    ///< By this client, or by an operator.
    kDeadline,
    kOther,
    kDenied,        ///< The token is missing, wrong, expired, or not an operator's.
    kNotConverged,  ///< A solve has used up its sweeps.
  };

  struct Details {
    std::string call_id;
    bool may_retry;
  };

  Error(Kind kind, const std::string& message, Details details)
      : std::runtime_error(message), kind_(kind), details_(std::move(details)) {}
  Error(Kind kind, const std::string& message)
      : Error(kind, message, {.may_retry = kind == Kind::kUnavailable}) {}

  [[nodiscard]] Kind kind() const { return kind_; }
  /// The call's id in the server's log. Empty if the call never got there.
  [[nodiscard]] const std::string& call_id() const { return details_.call_id; }
  /// True if the same call may succeed after a pause.
  [[nodiscard]] bool may_retry() const { return details_.may_retry; }

 private:
  Kind kind_;
  Details details_;
};

}  // namespace unscatter::client
