#include "server/server.h"

#include <cmath>
#include <thread>

#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>

#include "core/base/version.h"
#include "server/listen.h"
#include "server/pages.h"
#include "server/security/tls.h"
#include "server/services/services.h"
#include "server/warm_up.h"

namespace unscatter::server {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 20ms;
constexpr int kTicksToALook = 25;

std::string text_of(const std::optional<Address>& address) {
  return address ? address->text() : "";
}

std::string name_of(const Security& security) {
  const char* tls = security.client_ca.empty() ? "tls" : "mutual_tls";
  return std::string(security.certificate.empty() ? "plain" : tls) +
         (security.tokens.empty() ? "" : ",tokens");
}

}  // namespace

struct Server::Parts {
  Parts(std::shared_ptr<Engine> engine, const Options& options)
      : resources(std::move(engine), options),
        rpc_address(options.listen),
        probes_address(options.probes) {
    std::vector<grpc::Service*> all;
    for (const NamedService& each : services) {
      all.push_back(each.service.get());
      for (const std::string& method : methods_of(each)) {
        resources.metrics.add_method(method);
      }
    }
    // Before the warm-up, so that /readyz can say that the server is starting.
    if (options.metrics) {
      http.emplace(*options.metrics, pages_of(resources));
    }
    if (options.warm_up) {
      warm_up(resources);
    }
    rpc = listen(rpc_address, all,
                 {.limits = resources.limits,
                  .keepalive = options.keepalive,
                  .credentials = credentials,
                  .calls = &resources.calls});
    if (probes_address) {
      probes =
          listen(probes_address, {}, {.limits = {.max_message_mib = 1}, .calls = &resources.calls});
    }
    for (const NamedService& each : services) {
      set_health([&](auto& health) { health.SetServingStatus(each.name, true); });
    }
    resources.started = true;
    keeper = std::jthread([this](const std::stop_token& stop) { keep(stop); });
    resources.log.write(Log::Level::kInfo, "serving",
                        {{"version", version()},
                         {"device", resources.engine->info().name},
                         {"listen", text_of(rpc_address)},
                         {"security", name_of(options.security)},
                         {"metrics", http ? http->address().text() : ""}});
  }

  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;

  // NOLINTNEXTLINE(bugprone-exception-escape): a log field is never a valueless variant.
  ~Parts() {
    const Stopwatch stopping;
    const double grace = resources.options.grace.count();
    resources.log.write(Log::Level::kInfo, "stopping");
    stop_taking_work();
    const auto wait_for_calls = [&](double share) {
      while (!resources.calls.list().empty() && stopping.seconds() < share * grace) {
        std::this_thread::sleep_for(2ms);
      }
    };
    wait_for_calls(0.75);
    resources.calls.end_all(Calls::stopping());
    wait_for_calls(0.9);
    // What is left is answers on their way, and watchers of the health.
    const auto deadline =
        std::chrono::system_clock::now() + std::chrono::milliseconds(std::lround(50 * grace));
    rpc->Shutdown(deadline);
    if (probes) {
      probes->Shutdown(deadline);
    }
    resources.log.write(Log::Level::kInfo, "stopped", {{"seconds", stopping.seconds()}});
  }

  template <class Set>
  void set_health(Set set) {
    for (const grpc::Server* server : {rpc.get(), probes.get()}) {
      if (server != nullptr) {
        set(*server->GetHealthCheckService());
      }
    }
  }

  void stop_taking_work() {
    resources.calls.drain();
    set_health([](auto& health) { health.Shutdown(); });
  }

  /// All that nobody asks for: ending calls, watching the device, and reloading secrets.
  void keep(const std::stop_token& stop) {
    bool device_is_lost = false;
    for (int tick = 1; !stop.stop_requested(); tick = (tick + 1) % kTicksToALook) {
      std::this_thread::sleep_for(kTick);
      if (tick == 0) {
        resources.device.look();
        reload_secrets();
      }
      const std::optional<std::string> loss = resources.device.loss();
      if (loss && !std::exchange(device_is_lost, true)) {
        resources.log.write(Log::Level::kError, "device_lost", {{"reason", *loss}});
        stop_taking_work();
      }
      if (loss) {
        resources.calls.end_all({.code = Code::kUnavailable, .message = *loss});
      }
      resources.calls.look_after(resources.options.idle_timeout.count());
    }
  }

  void reload_secrets() {
    resources.secrets.reload(resources.log);
    const std::shared_ptr<const Secrets::Current> secrets = resources.secrets.current();
    if (const std::optional<Tokens>& tokens = secrets->tokens) {
      resources.calls.end(
          {.code = Code::kUnauthenticated, .message = "the token was revoked or has expired"},
          [&](const CallFacts& call) { return !tokens->find(call.token_digest); });
    }
  }

  Resources resources;
  std::optional<Address> rpc_address;
  std::optional<Address> probes_address;
  std::vector<NamedService> services = make_services(resources);
  std::shared_ptr<grpc::ServerCredentials> credentials = make_credentials(resources.secrets);
  std::optional<HttpServer> http;
  std::unique_ptr<grpc::Server> rpc;
  std::unique_ptr<grpc::Server> probes;
  std::jthread keeper;
};

Server::Server(std::shared_ptr<Engine> engine, const Options& options) {
  check_security(options);
  for (const std::optional<Address>& address : {options.listen, options.metrics, options.probes}) {
    if (address) {
      address->check_free();
    }
  }
  start_grpc();
  parts_ = std::make_unique<Parts>(std::move(engine), options);
}

Server::~Server() = default;

void Server::serve_until(const std::function<bool()>& done) const {
  while (!done()) {
    if (const std::optional<std::string> loss = parts_->resources.device.loss()) {
      throw DeviceError(*loss);
    }
    std::this_thread::sleep_for(kTick);
  }
}

std::string Server::address() const {
  return text_of(parts_->rpc_address);
}

std::string Server::metrics_address() const {
  const std::optional<HttpServer>& http = parts_->http;
  return http ? http->address().text() : "";
}

std::string Server::probes_address() const {
  return text_of(parts_->probes_address);
}

std::shared_ptr<grpc::Channel> Server::in_process_channel() const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return parts_->rpc->InProcessChannel(arguments);
}

}  // namespace unscatter::server
