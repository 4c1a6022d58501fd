#include "cli/connection.h"

#include <cstdlib>

#include "cli/console.h"
#include "core/error.h"

#ifndef UNSCATTER_CLIENT_ONLY
#include "cli/engines.h"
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
  set_server_log(false);
  auto server = std::make_shared<server::Server>(
      choose_engine(device),
      server::Options{.limits = {.max_line_samples = server::Limits::kLargestLine}});
  return {.own_server = server, .client = {server->in_process_channel(), "the built-in server"}};
}
#endif

}  // namespace

Flag server_flag(std::string& target) {
  return {.names = "--server",
          .target = &target,
          .help = "The server to use; also read from UNSCATTER_SERVER",
          .placeholder = "HOST:PORT"};
}

void ConnectionFlags::add_to(std::vector<Flag>& flags) {
  flags.push_back(server_flag(server));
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
    return {.client = client::Client(address)};
  }
  return start_own_server(flags.device.empty() ? "auto" : flags.device);
}

}  // namespace unscatter::cli
