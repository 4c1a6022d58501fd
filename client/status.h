#pragma once

#include <string>

#include <grpcpp/support/status.h>

#include "unscatter/error.h"

namespace unscatter::client {

/// Throws the Error that a call's status amounts to, unless it is OK.
inline void check(const grpc::Status& status, const std::string& server) {
  const std::string message = status.error_message();
  switch (status.error_code()) {
    case grpc::OK:
      return;
    case grpc::INVALID_ARGUMENT:
      throw Error(Error::Kind::kBadInput, message);
    case grpc::RESOURCE_EXHAUSTED:
      throw Error(Error::Kind::kNoRoom, message);
    case grpc::CANCELLED:
      throw Error(Error::Kind::kCancelled, "the call to " + server + " was cancelled");
    case grpc::UNAVAILABLE:
      throw Error(Error::Kind::kUnavailable, server + " is unavailable: " + message);
    case grpc::DEADLINE_EXCEEDED:
      throw Error(Error::Kind::kDeadline, server + " did not answer before the deadline");
    case grpc::UNIMPLEMENTED:
      throw Error(Error::Kind::kOther,
                  server +
                      " does not know this call; expected an unscatter server of this "
                      "release or a later one");
    default:
      throw Error(Error::Kind::kOther, server + " failed: " + message);
  }
}

}  // namespace unscatter::client
