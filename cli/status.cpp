#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/connection.h"
#include "cli/console.h"

namespace unscatter::cli {
namespace {

Json to_json(const v1::GetStatusResponse& status) {
  return {{"version", status.version()},
          {"device", {{"kind", status.device().kind()}, {"name", status.device().name()}}},
          {"uptime_seconds", status.uptime_seconds()},
          {"open_streams", status.open_streams()},
          {"running_jobs", status.running_jobs()},
          {"lines_inverted", status.lines_inverted()},
          {"lines_refused", status.lines_refused()},
          {"lines_skipped", status.lines_skipped()},
          {"limits",
           {{"max_streams", status.limits().max_streams()},
            {"max_line_samples", status.limits().max_line_samples()},
            {"max_bands", status.limits().max_bands()},
            {"max_jobs", status.limits().max_jobs()},
            {"max_photons", status.limits().max_photons()}}}};
}

class Status final : public Command {
 public:
  std::vector<Flag> flags() override { return {server_flag(connection_.server), json_flag(json_)}; }

  void run() override {
    std::string address = connection_.address();
    if (address.empty()) {
      address = kDefaultAddress;
    }
    const v1::GetStatusResponse status = client::Client(address).status();
    if (json_) {
      print_json(to_json(status));
      return;
    }
    fmt::print("unscatter {} at {}, up for {:.0f} s\n", status.version(), address,
               status.uptime_seconds());
    fmt::print("Device:   {}\n", status.device().name());
    fmt::print("Streams:  {} open, of at most {}\n", status.open_streams(),
               status.limits().max_streams());
    fmt::print("Jobs:     {} running, of at most {}\n", status.running_jobs(),
               status.limits().max_jobs());
    fmt::print("Lines:    {} inverted, {} refused, {} skipped\n", status.lines_inverted(),
               status.lines_refused(), status.lines_skipped());
  }

 private:
  ConnectionFlags connection_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> status_command() {
  return std::make_unique<Status>();
}

}  // namespace unscatter::cli
