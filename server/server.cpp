#include "server/server.h"

#include <cmath>
#include <thread>

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <malloc.h>

#include "core/base/cgroup.h"
#include "core/base/version.h"
#include "server/listen.h"
#include "server/pages.h"
#include "server/security/tls.h"
#include "server/services/reflection.h"
#include "server/services/services.h"
#include "server/warm_up.h"

namespace unscatter::server {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 20ms;
constexpr int kTicksToALook = 25;

/// Of a listener or an HTTP server that may be absent.
std::string text_of(const auto& port) {
  return port ? port->address().text() : "";
}

std::string name_of(const Security& security) {
  const char* tls = security.client_ca.empty() ? "tls" : "mutual_tls";
  return std::string(security.certificate.empty() ? "plain" : tls) +
         (security.tokens.empty() ? "" : ",tokens");
}

}  // namespace

struct Server::Parts {
  Parts(std::shared_ptr<Engine> engine, const Options& options)
      : resources(std::move(engine), options) {
    if (options.probes) {
      probes_listener.emplace(*options.probes, HttpServer::kMostConnections);
    }
    std::vector<grpc::Service*> all = {reflection.get()};
    for (const NamedService& each : services) {
      all.push_back(each.service.get());
      for (const std::string& method : methods_of(each)) {
        resources.metrics.add_method(method);
      }
    }
    // Before the warm-up, so that /readyz can say that the server is starting.
    if (options.metrics) {
      http.emplace(*options.metrics, pages_of(resources), access_to_pages(options));
    }
    if (options.warm_up) {
      warm_up(resources);
    }
    rpc = listen(resources.listener.get(), all,
                 {.limits = resources.limits,
                  .keepalive = options.keepalive,
                  .credentials = credentials,
                  .is_busy = [this](const std::string& peer) {
                    return resources.calls.has_any_from(peer);
                  }});
    if (probes_listener) {
      probes = listen(&*probes_listener, {},
                      {.limits = {.max_message_mib = 1}, .for_other_calls = &unimplemented});
    }
    for (const NamedService& each : services) {
      set_health([&](auto& health) { health.SetServingStatus(each.name, true); });
    }
    resources.started = true;
    keeper = std::jthread([this](const std::stop_token& stop) { keep(stop); });
    resources.log.write(Log::Level::kInfo, "serving",
                        {{"version", version()},
                         {"device", resources.engine->info().name},
                         {"listen", text_of(resources.listener)},
                         {"security", name_of(options.security)},
                         {"metrics", text_of(http)}});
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
    if (resources.listener) {
      resources.listener->stop();
    }
    rpc->Shutdown(deadline);
    if (probes_listener) {
      probes_listener->stop();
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
        watch_connections();
        return_freed_memory();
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

  void watch_connections() {
    const Listener* listener = resources.listener.get();
    if (listener == nullptr) {
      return;
    }
    if (const bool now = listener->cannot_accept(); std::exchange(is_out_of_files, now) != now) {
      resources.log.write(now ? Log::Level::kError : Log::Level::kInfo,
                          now ? "out_of_files" : "accepting");
      set_health([&](auto& health) { health.SetServingStatus(!now); });
    }
    if (const std::uint64_t now = listener->dropped_connections(); now > dropped_connections) {
      resources.log.write(Log::Level::kWarning, "connections_dropped",
                          {{"count", now - std::exchange(dropped_connections, now)}});
    }
  }

  /// The allocator keeps it for each thread. Taking it back holds them up, so no camera may be
  /// open.
  void return_freed_memory() {
    if (resources.scheduler.load().streams == 0 &&
        resident_bytes() > resident_after_trim + (64 * kMebibyte)) {
      malloc_trim(0);
      resident_after_trim = resident_bytes();
    }
    resident_after_trim = std::min(resident_after_trim, resident_bytes());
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
  std::optional<Listener> probes_listener;
  std::vector<NamedService> services = make_services(resources);
  std::shared_ptr<grpc::Service> reflection = make_reflection(services, resources.calls);
  std::shared_ptr<grpc::ServerCredentials> credentials = make_credentials(resources.secrets);
  grpc::CallbackGenericService unimplemented;
  std::optional<HttpServer> http;
  std::unique_ptr<grpc::Server> rpc;
  std::unique_ptr<grpc::Server> probes;
  // The keeper's.
  bool is_out_of_files = false;
  std::uint64_t dropped_connections = 0;
  std::uint64_t resident_after_trim = 0;
  std::jthread keeper;
};

Server::Server(std::shared_ptr<Engine> engine, const Options& options) {
  check_security(options);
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
  return text_of(parts_->resources.listener);
}

std::string Server::metrics_address() const {
  return text_of(parts_->http);
}

std::string Server::probes_address() const {
  return text_of(parts_->probes_listener);
}

std::shared_ptr<grpc::Channel> Server::in_process_channel() const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return parts_->rpc->InProcessChannel(arguments);
}

}  // namespace unscatter::server
