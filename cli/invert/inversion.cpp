#include "cli/invert/inversion.h"

#include <fmt/format.h>

#include "cli/common/map_bands.h"

namespace unscatter::cli {

void InvertFlags::add_to(std::vector<Flag>& flags) {
  flags.insert(
      flags.end(),
      {range_flag(ranges),
       {.names = "--ome-tiff",
        .target = &ome_tiff,
        .help = "Also write the maps as OME-TIFF, for napari and Fiji"},
       {.names = "--force",
        .target = &force,
        .help = "Invert every scan of a study, also those whose maps are up to date"},
       {.names = "--live",
        .target = &live,
        .help = "Serve a page that shows the maps as they grow"},
       {.names = "--live-port",
        .target = &live_port,
        .help = "That page's port on 127.0.0.1; 0 takes any free one",
        .placeholder = "PORT"},
       {.names = "--line-period-ms",
        .target = &line_period_ms,
        .help = "Send lines or frames at a camera's pace; 0 is as fast as they are answered",
        .placeholder = "MS"},
       {.names = "--reconnect-s",
        .target = &reconnect_s,
        .help = "How long to wait for a server that goes away in mid-scan",
        .placeholder = "S"},
       {.names = "--truth",
        .target = &truth,
        .help = "Known maps, such as a phantom's, to report the error against",
        .placeholder = "TRUTH.hdr"},
       json_flag(json)});
  connection.add_to(flags);
}

Inversion::Inversion(const InvertFlags& flags, const std::string& title)
    : flags_(&flags), ranges_(parse_ranges(flags.ranges)), connection_(reconnecting()) {
  check_within("--line-period-ms", flags.line_period_ms, {.low = 0, .high = 60'000});
  check_within("--live-port", flags.live_port, {.low = 0, .high = 65'535});
  if (flags.live || flags.live_port != 0) {
    viewer_.emplace(study_, connection_,
                    Viewer::Options{.port = flags.live_port, .title = title, .is_live = true});
    viewer_->show_status("Waiting for the scan");
    say(fmt::format("Live view: {}", viewer_->address()));
  }
}

ConnectionFlags Inversion::reconnecting() {
  check_within("--reconnect-s", flags_->reconnect_s, {.low = 0, .high = 86'400});
  ConnectionFlags flags = flags_->connection;
  flags.options.reconnect = std::chrono::milliseconds(std::lround(1000 * flags_->reconnect_s));
  flags.options.on_outage = [this](const client::Error& error) {
    if (stream_ != nullptr) {
      stream_->tell_of_outage(error, flags_->reconnect_s);
    }
  };
  return flags;
}

void Inversion::invert(const ScanInput& input, const ScanRecord::Place& place,
                       ScanRecord::Audience audience,
                       const std::function<void(const ScanRecord&)>& report) {
  stream_ = nullptr;
  if (viewer_) {
    audience.viewer = &*viewer_;
    audience.study = &study_;
  }
  ScanRecord record(input, place,
                    {.truth = flags_->truth, .ranges = ranges_, .with_ome_tiff = flags_->ome_tiff},
                    audience);
  catch_interrupts();
  ScanStream stream(
      input, connection_.client(),
      {.line_period = std::chrono::duration<double, std::milli>(flags_->line_period_ms),
       .say = audience.say});
  stream_ = &stream;
  check_ranges_name_maps(ranges_, map_names(stream.opened()));
  stream.say_new(stream.opened().notes());
  record.record(stream);
  report(record);
}

void Inversion::finish(const std::string& status) {
  if (viewer_) {
    viewer_->finish(status);
    viewer_->linger();
  }
}

}  // namespace unscatter::cli
