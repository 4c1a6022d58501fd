#include "cli/common/connection.h"

#include <cstdlib>

#include "cli/common/console.h"
#include "core/base/cgroup.h"
#include "core/base/error.h"

#ifndef UNSCATTER_CLIENT_ONLY
#include "cli/common/engines.h"
#include "server/server.h"
#endif

namespace unscatter::cli {
namespace {

#ifdef UNSCATTER_CLIENT_ONLY
Connection start_own_server(const std::string& /*device*/) {
  throw InvalidInput(
      "this build is a client only; expected --server HOST:PORT or UNSCATTER_SERVER");
}
#else
Connection start_own_server(const std::string& device) {
  const ChosenEngine chosen = choose_engine(device);
  if (device == "auto") {
    say_what_computes(chosen.engine->info().name, chosen);
  }
  // It has one client, who may use the whole device and take any time.
  const int all_memory =
      chosen.engine->info().kind == "cpu"
          ? 0
          : static_cast<int>(chosen.engine->probe().total_bytes / server::kMebibyte);
  const int host_memory = static_cast<int>(available_memory_bytes() / server::kMebibyte);
  auto server = std::make_shared<server::Server>(
      chosen.engine, server::Options{.limits = {.max_line_samples = server::Limits::kLargestLine,
                                                .max_frame_samples = server::Limits::kLargestLine,
                                                .max_memory_mib = all_memory + host_memory,
                                                .max_host_mib = host_memory},
                                     .idle_timeout = {}});
  return {.own_server = server, .client = {server->in_process_channel(), "the built-in server"}};
}
#endif

}  // namespace

void ConnectionFlags::add_server_flags(std::vector<Flag>& flags) {
  flags.push_back({.names = "--server",
                   .target = &server,
                   .help = "The server to use [UNSCATTER_SERVER]",
                   .placeholder = "HOST:PORT"});
  flags.insert(
      flags.end(),
      {setting_flag("--tls", &options.tls, "", "Use TLS, and trust the system's authorities"),
       setting_flag("--ca-cert", &options.ca_file, "FILE", "Use TLS, and trust this authority"),
       setting_flag("--client-cert", &options.certificate_file, "FILE",
                    "The certificate to show the server"),
       setting_flag("--client-key", &options.key_file, "FILE", "Its private key"),
       setting_flag("--token-file", &options.token_file, "FILE", "The token to show the server"),
       setting_flag("--insecure", &options.insecure, "",
                    "Send the token beyond loopback without TLS")});
}

void ConnectionFlags::add_to(std::vector<Flag>& flags) {
  add_server_flags(flags);
  flags.push_back(device_flag(device));
}

std::string ConnectionFlags::address() const {
  if (!server.empty() && !device.empty()) {
    throw InvalidInput("both --server and --device are given; expected one of them");
  }
  const char* variable = std::getenv("UNSCATTER_SERVER");
  return server.empty() && device.empty() && variable != nullptr ? variable : server;
}

client::JobOptions with_progress_bar(const std::string& unit) {
  return {.on_progress = [bar = std::make_shared<ProgressBar>(unit)](const v1::Progress& progress) {
    bar->show(progress.done(), progress.total());
    return !interrupted();
  }};
}

Connection connect(const ConnectionFlags& flags) {
  if (const std::string address = flags.address(); !address.empty()) {
    return {.client = client::Client(address, flags.options)};
  }
  return start_own_server(flags.device.empty() ? "auto" : flags.device);
}

LazyConnection::LazyConnection(ConnectionFlags flags) : flags_(std::move(flags)) {
  flags_.server = flags_.address();
}

const client::Client& LazyConnection::client() {
  const std::scoped_lock lock(mutex_);
  if (!connection_) {
    connection_ = connect(flags_);
  }
  return connection_->client;
}

}  // namespace unscatter::cli
