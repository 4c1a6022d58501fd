#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/command.h"
#include "cli/invert/scan_record.h"

namespace unscatter::cli {
namespace {

class Invert final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags = {output_flag(folder_)};
    scan_.add_to(flags);
    flags.insert(
        flags.end(),
        {{.names = "--ome-tiff",
          .target = &ome_tiff_,
          .help = "Also write the maps as OME-TIFF, for napari and Fiji"},
         {.names = "--live",
          .target = &live_,
          .help = "Serve a page that shows the maps as they grow"},
         {.names = "--live-port",
          .target = &live_port_,
          .help = "That page's port on 127.0.0.1; 0 takes any free one",
          .placeholder = "PORT"},
         {.names = "--line-period-ms",
          .target = &line_period_ms_,
          .help = "Send lines or frames at a camera's pace; 0 is as fast as they are answered",
          .placeholder = "MS"},
         {.names = "--reconnect-s",
          .target = &reconnect_s_,
          .help = "How long to wait for a server that goes away in mid-scan",
          .placeholder = "S"},
         {.names = "--truth",
          .target = &truth_,
          .help = "Known maps, such as a phantom's, to report the error against",
          .placeholder = "TRUTH.hdr"},
         json_flag(json_)});
    connection_.add_to(flags);
    return flags;
  }

  void run() override {
    check_within("--line-period-ms", line_period_ms_, {.low = 0, .high = 60'000});
    check_within("--reconnect-s", reconnect_s_, {.low = 0, .high = 86'400});
    check_within("--live-port", live_port_, {.low = 0, .high = 65'535});
    const ScanInput input(scan_);
    ScanRecord record(input, folder_, truth_, ome_tiff_);
    catch_interrupts();
    ScanStream stream(input, connection_,
                      {.line_period = std::chrono::duration<double, std::milli>(line_period_ms_),
                       .follow_timeout_s = scan_.follow_timeout_s,
                       .reconnect_s = reconnect_s_});
    say_notes(stream.opened().notes());
    std::unique_ptr<LiveView> live;
    if (live_ || live_port_ != 0) {
      live = std::make_unique<LiveView>(input, stream.client(), stream.opened(), live_port_);
      say(fmt::format("Live view: {}", live->address()));
    }
    record.record(stream, live.get());
    report(record);
    if (live) {
      live->linger();
    }
  }

 private:
  void report(const ScanRecord& record) const {
    const Json run = record.describe();
    if (json_) {
      print_json(run);
    } else {
      const int frames = run["frames"];
      fmt::print("Inverted {}{} lines of {} pixels x {} bands in {:.3g} s, on {}.\n",
                 frames > 1 ? fmt::format("{} frames of ", frames) : "",
                 run["lines"].get<int>() / frames, run["pixels"].get<int>(),
                 run["bands"].get<int>(), run["seconds"].get<double>(),
                 run["device"]["name"].get<std::string>());
      for (const auto& [label, key] :
           {std::pair("Maps:", "maps"), std::pair("Picture:", "picture"),
            std::pair("Report:", "report"), std::pair("TIFF:", "ome_tiff"),
            std::pair("Dermis:", "dermal_absorption")}) {
        if (!run[key].is_null()) {
          fmt::print("  {:<10}{}\n", label, run[key].get<std::string>());
        }
      }
      record.summary().print();
      check_standard_output();
    }
  }

  ScanFlags scan_;
  std::string folder_;
  std::string truth_;
  bool ome_tiff_ = false;
  bool live_ = false;
  int live_port_ = 0;
  double line_period_ms_ = 0;
  double reconnect_s_ = 60;
  bool json_ = false;
  ConnectionFlags connection_;
};

}  // namespace

std::unique_ptr<Command> invert_command() {
  return std::make_unique<Invert>();
}

}  // namespace unscatter::cli
