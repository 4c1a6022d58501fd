#pragma once
// Small requests, and ways to watch what becomes of calls.

#include <functional>
#include <future>
#include <optional>
#include <string>

#include "unscatter/client.h"

namespace unscatter::test {

v1::SimulateRequest slab_walk(std::uint64_t photons);
v1::FitRequest one_spectrum();
/// For `binned_optics` and a glycol droplet of 2 to 3 um.
v1::FrameSetup binned_setup();

/// What `call` throws, if anything.
std::optional<client::Error> error_of(const std::function<void()>& call);

/// A job that outlasts any test. Returns once the server lists it.
std::future<client::Error> start_endless_job(const client::Client& client);

/// False if `condition` has not come true within a minute.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

struct Page {
  int status;  ///< 0 if nothing answers.
  std::string body;
};
Page http_get(const std::string& address, const std::string& path);

struct RawReply {
  int code;
  std::string message;
  std::vector<std::string> responses;
};
/// Sends serialised messages to any method, such as "/unscatter.v1.StatusService/GetStatus".
RawReply raw_call(const std::shared_ptr<grpc::Channel>& channel, const std::string& method,
                  const std::vector<std::string>& requests,
                  std::chrono::milliseconds timeout = std::chrono::minutes(1));

/// What gRPC's health service at a plain-text address says of a service.
bool is_serving(const std::string& address, const std::string& service = "");

}  // namespace unscatter::test
