#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/command.h"
#include "cli/common/connection.h"
#include "cli/common/console.h"
#include "core/base/text.h"

namespace unscatter::cli {
namespace {

std::string state_of(const v1::GetStatusResponse& status) {
  return v1::ServerState_IsValid(status.state())
             ? lower_case(v1::ServerState_Name(status.state())).substr(sizeof "server_state")
             : "unknown";
}

/// Protobuf's own JSON would make text of every 64-bit count.
Json to_json(const v1::GetStatusResponse& status) {
  const v1::Limits& limits = status.limits();
  const v1::Memory& memory = status.memory();
  Json all = {{"version", status.version()},
              {"state", state_of(status)},
              {"device", {{"kind", status.device().kind()}, {"name", status.device().name()}}},
              {"uptime_seconds", status.uptime_seconds()},
              {"open_streams", status.open_streams()},
              {"running_jobs", status.running_jobs()},
              {"lines_under_way", status.lines_under_way()},
              {"waiting_jobs", status.waiting_jobs()},
              {"lines_inverted", status.lines_inverted()},
              {"lines_refused", status.lines_refused()},
              {"lines_skipped", status.lines_skipped()},
              {"lines_uncalibrated", status.lines_uncalibrated()},
              {"late_lines", status.late_lines()},
              {"photons", status.photons()},
              {"certificate_expiry_unix_seconds", status.certificate_expiry_unix_seconds()},
              {"secrets_reload_failed", status.secrets_reload_failed()},
              {"memory",
               {{"claimed_bytes", memory.claimed_bytes()},
                {"device_used_bytes", memory.device_used_bytes()},
                {"device_size_bytes", memory.device_size_bytes()},
                {"resident_bytes", memory.resident_bytes()}}},
              {"limits",
               {{"max_streams", limits.max_streams()},
                {"max_line_samples", limits.max_line_samples()},
                {"max_frame_samples", limits.max_frame_samples()},
                {"max_bands", limits.max_bands()},
                {"max_jobs", limits.max_jobs()},
                {"max_photons", limits.max_photons()},
                {"max_message_bytes", limits.max_message_bytes()},
                {"max_memory_bytes", limits.max_memory_bytes()}}},
              {"streams", Json::array()},
              {"jobs", Json::array()},
              {"latencies", Json::array()}};
  const auto add_call = [&](const char* list, const v1::OpenCall& call, const Json& more) {
    all[list]
        .emplace_back(Json{{"id", call.id()},
                           {"method", call.method()},
                           {"peer", call.peer()},
                           {"age_seconds", call.age_seconds()}})
        .update(more);
  };
  for (const v1::OpenCall& call : status.streams()) {
    add_call("streams", call,
             {{"lines", call.lines()},
              {"late_lines", call.late_lines()},
              {"lines_per_second", call.lines_per_second()}});
  }
  for (const v1::OpenCall& call : status.jobs()) {
    add_call(
        "jobs", call,
        {{"progress", {{"done", call.progress().done()}, {"total", call.progress().total()}}}});
  }
  for (const v1::Latency& row : status.latencies()) {
    all["latencies"].push_back({{"name", row.name()},
                                {"per_second", row.per_second()},
                                {"median_seconds", row.median_seconds()},
                                {"p99_seconds", row.p99_seconds()}});
  }
  return all;
}

void print_calls(const v1::GetStatusResponse& status) {
  if (!status.streams().empty()) {
    fmt::print("\n{:<14}{:<24}{:>9}{:>10}{:>10}{:>8}\n", "stream", "peer", "seconds", "lines/s",
               "lines", "late");
  }
  for (const v1::OpenCall& call : status.streams()) {
    fmt::print("{:<14}{:<24}{:>9.0f}{:>10.1f}{:>10}{:>8}\n", call.id(), call.peer(),
               call.age_seconds(), call.lines_per_second(), call.lines(), call.late_lines());
  }
  if (!status.jobs().empty()) {
    fmt::print("\n{:<14}{:<24}{:>9}{:>10}  {}\n", "job", "peer", "seconds", "done", "method");
  }
  for (const v1::OpenCall& call : status.jobs()) {
    const double share = static_cast<double>(call.progress().done()) /
                         std::max(static_cast<double>(call.progress().total()), 1.0);
    fmt::print("{:<14}{:<24}{:>9.0f}{:>9.1f}%  {}\n", call.id(), call.peer(), call.age_seconds(),
               100 * share, call.method());
  }
}

class Status final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags = {{.names = "--cancel",
                                .target = &cancel_,
                                .help = "End this stream or job",
                                .placeholder = "ID"},
                               json_flag(json_)};
    connection_.add_server_flags(flags);
    return flags;
  }

  void run() override {
    std::string address = connection_.address();
    if (address.empty()) {
      address = kDefaultAddress;
    }
    const client::Client client(address, connection_.options);
    if (!cancel_.empty()) {
      client.cancel_call(cancel_);
      json_ ? print_json({{"cancelled", cancel_}}) : fmt::print("Cancelled {}.\n", cancel_);
      return;
    }
    const v1::GetStatusResponse status = client.status();
    if (json_) {
      print_json(to_json(status));
      return;
    }
    fmt::print("unscatter {} at {}: {}, up for {:.0f} s\n", status.version(), address,
               state_of(status), status.uptime_seconds());
    fmt::print("Device:   {}\n", status.device().name());
    fmt::print("Memory:   {} MiB claimed, of at most {}\n", status.memory().claimed_bytes() >> 20U,
               status.limits().max_memory_bytes() >> 20U);
    fmt::print("Streams:  {} open, of at most {}\n", status.open_streams(),
               status.limits().max_streams());
    fmt::print("Jobs:     {} running, of at most {}\n", status.running_jobs(),
               status.limits().max_jobs());
    fmt::print("Lines:    {} inverted ({} late), {} refused, {} skipped\n", status.lines_inverted(),
               status.late_lines(), status.lines_refused(), status.lines_skipped());
    print_calls(status);
  }

 private:
  ConnectionFlags connection_;
  std::string cancel_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> status_command() {
  return std::make_unique<Status>();
}

}  // namespace unscatter::cli
