#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>
#include <string>
#include <utility>

namespace unscatter::server {

/// Those of gRPC's status codes that the server gives, with gRPC's numbers.
enum class Code : std::uint8_t {
  kOk = 0,
  kCancelled = 1,
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kAborted = 10,
  kOutOfRange = 11,
  kInternal = 13,
  kUnavailable = 14,
  kUnauthenticated = 16,
};

inline constexpr std::array kCodeNames = {
    std::pair(Code::kOk, "OK"),
    std::pair(Code::kCancelled, "CANCELLED"),
    std::pair(Code::kInvalidArgument, "INVALID_ARGUMENT"),
    std::pair(Code::kDeadlineExceeded, "DEADLINE_EXCEEDED"),
    std::pair(Code::kNotFound, "NOT_FOUND"),
    std::pair(Code::kPermissionDenied, "PERMISSION_DENIED"),
    std::pair(Code::kResourceExhausted, "RESOURCE_EXHAUSTED"),
    std::pair(Code::kAborted, "ABORTED"),
    std::pair(Code::kOutOfRange, "OUT_OF_RANGE"),
    std::pair(Code::kInternal, "INTERNAL"),
    std::pair(Code::kUnavailable, "UNAVAILABLE"),
    std::pair(Code::kUnauthenticated, "UNAUTHENTICATED"),
};

inline const char* name_of(Code code) {
  return std::ranges::find(kCodeNames, code, &std::pair<Code, const char*>::first)->second;
}

/// How a call ends.
struct Ending {
  Code code = Code::kOk;
  std::string message;
  bool may_retry = false;  ///< For kResourceExhausted.

  /// Only these two messages repeat what the client sent.
  [[nodiscard]] bool may_be_logged() const {
    return code != Code::kInvalidArgument && code != Code::kNotFound;
  }
};

/// Ends a call in a way that none of core's errors stands for.
class Refusal : public std::exception {
 public:
  explicit Refusal(Ending ending) : ending_(std::move(ending)) {}
  Refusal(Code code, std::string message) : ending_{.code = code, .message = std::move(message)} {}

  [[nodiscard]] const char* what() const noexcept override { return ending_.message.c_str(); }
  [[nodiscard]] const Ending& ending() const { return ending_; }

 private:
  Ending ending_;
};

}  // namespace unscatter::server
