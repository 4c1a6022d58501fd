#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/connection.h"
#include "cli/console.h"
#include "cli/engines.h"
#include "core/check.h"
#include "core/version.h"
#include "server/server.h"

namespace unscatter::cli {
namespace {

class Serve final : public Command {
 public:
  std::vector<Flag> flags() override {
    return {
        {.names = "--listen",
         .target = &listen_,
         .help = "The gRPC address; port 0 takes any free port",
         .placeholder = "HOST:PORT"},
        {.names = "--metrics",
         .target = &metrics_,
         .help = "The HTTP address of /metrics",
         .placeholder = "HOST:PORT"},
        device_flag(device_),
        {.names = "--max-streams",
         .target = &limits_.max_streams,
         .help = "The most camera streams at once",
         .placeholder = "N"},
        {.names = "--max-line-samples",
         .target = &limits_.max_line_samples,
         .help = "The most pixels x bands in a line",
         .placeholder = "N"},
        {.names = "--max-jobs",
         .target = &limits_.max_jobs,
         .help = "The most batch jobs at once",
         .placeholder = "N"},
        {.names = "--max-photons",
         .target = &max_photons_,
         .help = "The most photons in one call",
         .placeholder = "N"},
        {.names = "--json", .target = &json_, .help = "Print the addresses as JSON once ready"}};
  }

  void run() override {
    check_limits();
    const server::Options options{.listen = server::Address::parse(listen_),
                                  .metrics = server::Address::parse(metrics_),
                                  .limits = limits_};
    set_server_log(true);
    catch_interrupts();
    const std::shared_ptr<Engine> engine = choose_engine(device_);
    const server::Server server(engine, options);

    say(fmt::format("unscatter {} on {}: gRPC at {}, metrics at http://{}/metrics", version(),
                    engine->device().name, server.address(), server.metrics_address()));
    if (json_) {
      print_json({{"listen", server.address()}, {"metrics", server.metrics_address()}});
    }
    wait_for_interrupt();
    say("Stopping.");
  }

 private:
  void check_limits() {
    whole_number("--max-streams", limits_.max_streams, {.low = 1, .high = 1e4});
    whole_number("--max-jobs", limits_.max_jobs, {.low = 1, .high = 1e4});
    whole_number("--max-line-samples", limits_.max_line_samples,
                 {.low = 1, .high = server::Limits::kLargestLine});
    limits_.max_photons = whole_number("--max-photons", max_photons_, {.low = 1, .high = 1e15});
  }

  std::string listen_ = kDefaultAddress;
  std::string metrics_ = "127.0.0.1:9464";
  std::string device_ = "auto";
  server::Limits limits_;
  double max_photons_ = static_cast<double>(limits_.max_photons);
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> serve_command() {
  return std::make_unique<Serve>();
}

}  // namespace unscatter::cli
