#pragma once

#include <memory>
#include <string>

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include "unscatter/client.h"

namespace unscatter::client {

/// What all calls to one server share. Everything throws Error.
struct Link {
  static Link connect(const std::string& address, const ConnectOptions& options);

  /// Adds the token.
  void prepare(grpc::ClientContext& context) const;
  /// Throws the Error that a finished call's status amounts to, unless it is OK.
  void check(const grpc::Status& status, const grpc::ClientContext& context) const;

  std::shared_ptr<grpc::Channel> channel;
  std::string name;  ///< For messages.
  std::string token;
  std::string token_file;
};

/// Once the call's first response or its status has come. Empty if the server sent none.
std::string call_id_of(const grpc::ClientContext& context);

}  // namespace unscatter::client
