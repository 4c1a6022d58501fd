#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include "client/addresses.h"
#include "unscatter/client.h"

namespace unscatter::client {

using Deadline = std::chrono::system_clock::time_point;
using Channel = std::shared_ptr<grpc::Channel>;

/// What all calls to the servers of one address share. Thread-safe. Everything throws Error.
class Link {
 public:
  /// Returns once one of the servers has answered.
  Link(const std::string& address, ConnectOptions options);
  Link(Channel channel, std::string name);

  /// Calls `use` with the next server in turn. While it throws an error that `moves_on`, it is
  /// called with each of the others.
  void on_any_server(
      const std::function<void(const Channel&)>& use,
      bool (*moves_on)(const Error&) = [](const Error& error) { return error.may_retry(); }) const;

  /// Adds the token and the deadline.
  void prepare(grpc::ClientContext& context, Deadline deadline) const;
  /// Throws the Error that a finished call's status amounts to, unless it is OK. `gave_up` says
  /// whether this client has cancelled the call.
  void check(const grpc::Status& status, const grpc::ClientContext& context,
             bool gave_up = false) const;

  /// For messages.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const ConnectOptions& options() const { return options_; }

 private:
  struct Server {
    Target target;
    Channel channel;
  };

  /// Beginning with the one whose turn it is. The address is resolved again every few seconds.
  [[nodiscard]] std::vector<Server> servers_in_turn() const;

  std::string address_;  ///< Empty with a channel of the caller's.
  std::string name_;
  ConnectOptions options_;
  mutable std::mutex mutex_;
  mutable std::vector<Server> servers_;
  mutable std::chrono::steady_clock::time_point next_resolving_;
  mutable std::size_t turn_ = 0;
};

/// Once the call's first response or its status has come. Empty if the server sent none.
std::string call_id_of(const grpc::ClientContext& context);

}  // namespace unscatter::client
