#include <chrono>
#include <stdexcept>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/connection.h"
#include "cli/console.h"
#include "cli/pump.h"
#include "cli/scan_outputs.h"
#include "cli/scan_preview.h"
#include "cli/scan_request.h"
#include "cli/scan_summary.h"
#include "core/check.h"
#include "core/stopwatch.h"

namespace unscatter::cli {
namespace {

class Invert final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags = {
        {.names = "SCAN", .target = &scan_, .help = "An ENVI header or its data", .required = true},
        output_flag(folder_),
        {.names = "--white",
         .target = &request_.white,
         .help = "The white reference. Without it, the scan must be reflectance, from 0 to 1",
         .placeholder = "WHITE.hdr"},
        {.names = "--dark",
         .target = &request_.dark,
         .help = "The dark reference",
         .placeholder = "DARK.hdr"},
        {.names = "--panel-reflectance",
         .target = &request_.panel_reflectance,
         .help = "The white panel's own reflectance (default: 1)",
         .placeholder = "FRACTION"},
        {.names = "--saturation-level",
         .target = &request_.saturation_level,
         .help = "The count at which the sensor saturates (default: the data type's largest)",
         .placeholder = "COUNT"},
        {.names = "--line-period-ms",
         .target = &line_period_ms_,
         .help = "Send lines at a camera's pace; 0 is as fast as they are answered",
         .placeholder = "MS"},
        {.names = "--truth",
         .target = &truth_,
         .help = "Known maps, such as a phantom's, to report the error against",
         .placeholder = "TRUTH.hdr"},
        json_flag(json_)};
    request_.model.add_to(flags, {"transport", "diffusion"});
    request_.model.add_fit_flags(flags);
    request_.outputs.add_to(flags);
    connection_.add_to(flags);
    return flags;
  }

  void run() override {
    check_within("--line-period-ms", line_period_ms_, {.low = 0, .high = 60'000});
    formats::EnviReader scan = open_with_notes(scan_);
    const std::optional<v1::References> references = make_references(scan, request_);
    const v1::StreamSetup setup = make_setup(scan, request_);
    ScanSummary summary(scan.header(), truth_);

    for (const std::string& input : {scan_, request_.white, request_.dark, truth_}) {
      if (!input.empty()) {
        ScanOutputs::check_spares(folder_, formats::EnviFile::open(input));
      }
    }
    const Connection connection = connect(connection_);
    client::LineStream stream = connection.client.open_lines(setup);
    if (references) {
      stream.send_references(*references);
    }
    ScanPreview preview(scan, stream.opened(), references);
    catch_interrupts();
    ScanOutputs outputs(folder_, scan.header(), stream.opened());

    const Stopwatch stopwatch;
    try {
      stream_lines(scan, stream, outputs, preview, summary);
    } catch (const std::exception&) {
      keep_partial(outputs, scan.header().lines);
      throw;
    }
    const double seconds = stopwatch.seconds();
    outputs.commit();
    preview.save(picture_path());
    report(scan.header(), stream.opened(), outputs, summary, seconds);
  }

 private:
  [[nodiscard]] formats::Path picture_path() const { return formats::Path(folder_) / "maps.png"; }

  void stream_lines(formats::EnviReader& scan, client::LineStream& stream, ScanOutputs& outputs,
                    ScanPreview& preview, ScanSummary& summary) const {
    const int lines = scan.header().lines;
    ProgressBar bar("lines");
    pump(
        stream, lines, {.period = std::chrono::duration<double, std::milli>(line_period_ms_)},
        [&](int line) {
          const LineView raw = scan.read(line);
          preview.add_raw(line, raw);
          return std::span(static_cast<const std::byte*>(raw.data), raw.format.bytes());
        },
        [&](const v1::LineResult& result, double round_trip_seconds) {
          const int line = outputs.lines();
          const LineView maps = outputs.add(result.maps());
          preview.add_maps(line, maps);
          summary.add(line, maps, result.timing(), round_trip_seconds);
          bar.show(outputs.lines(), lines);
        });
    if (outputs.lines() < lines) {
      throw std::runtime_error(interrupted() ? "interrupted" : "the server ended the stream early");
    }
  }

  void keep_partial(ScanOutputs& outputs, int planned) const {
    if (outputs.lines() > 0) {
      outputs.commit();
      std::filesystem::remove(picture_path());  // An earlier run's would belie these maps.
      say(fmt::format("Kept the first {} of {} lines in {}, whose header says so.", outputs.lines(),
                      planned, outputs.maps_path().string()));
    }
  }

  void report(const formats::EnviHeader& scan, const v1::StreamOpened& opened,
              const ScanOutputs& outputs, const ScanSummary& summary, double seconds) const {
    if (json_) {
      Json report = {
          {"maps", outputs.maps_path().string()},
          {"picture", picture_path().string()},
          {"dermal_absorption",
           request_.outputs.dermal_absorption ? Json(outputs.dermal_path().string()) : Json()},
          {"version", opened.version()},
          {"device", {{"kind", opened.device().kind()}, {"name", opened.device().name()}}},
          {"pixels", scan.samples},
          {"lines", scan.lines},
          {"bands", scan.bands},
          {"fitted_bands", opened.fitted_bands_size()},
          {"seconds", seconds},
          {"peak_memory_mb", peak_megabytes()}};
      summary.describe(report);
      print_json(report);
      summary.advise();
      return;
    }
    fmt::print("Inverted {} lines of {} pixels x {} bands in {:.3g} s, on {}.\n", scan.lines,
               scan.samples, scan.bands, seconds, opened.device().name());
    fmt::print("  Maps:     {}\n  Picture:  {}\n", outputs.maps_path().string(),
               picture_path().string());
    if (request_.outputs.dermal_absorption) {
      fmt::print("  Dermis:   {}\n", outputs.dermal_path().string());
    }
    summary.print();
  }

  std::string scan_;
  std::string folder_;
  std::string truth_;
  ScanFlags request_;
  double line_period_ms_ = 0;
  bool json_ = false;
  ConnectionFlags connection_;
};

}  // namespace

std::unique_ptr<Command> invert_command() {
  return std::make_unique<Invert>();
}

}  // namespace unscatter::cli
