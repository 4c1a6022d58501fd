#include "cli/invert/scan_record.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/invert/scan_report.h"
#include "cli/invert/white_advice.h"
#include "core/base/version.h"
#include "wire/fields.h"

namespace unscatter::cli {
namespace {

constexpr const char* kPicture = "maps.png";
constexpr const char* kReport = "report.html";
constexpr const char* kRun = "run.json";

Json message_to_json(const google::protobuf::Message& message) {
  // By way of a sorted type, since protobuf's maps come in no set order.
  return nlohmann::json::parse(wire::to_json(message));
}

Json describe_calibration(const ScanInput& input, const std::optional<v1::FoundPanel>& panel) {
  if (!input.references) {
    return nullptr;
  }
  const v1::References& references = *input.references;
  Json calibration = {
      {"white", references.find_panel() ? Json("auto") : or_null(input.reference_files.white)},
      {"white_lines", input.white_lines.empty() ? Json() : Json(input.white_lines)},
      {"dark", or_null(input.reference_files.dark)},
      {"dark_of_white", or_null(input.reference_files.dark_of_white)},
      {"exposure_ratio", references.has_exposure_ratio() ? references.exposure_ratio() : 1},
      {"panel_reflectance", references.panel_reflectance()},
      {"panel", nullptr}};
  if (panel) {
    calibration["panel"] = {{"first_line", panel->first_line()},
                            {"last_line", panel->last_line()},
                            {"first_pixel", panel->first_pixel()},
                            {"last_pixel", panel->last_pixel()}};
  }
  return calibration;
}

}  // namespace

ScanRecord::ScanRecord(const ScanInput& input, formats::Path folder, std::string truth)
    : input_(&input),
      folder_(std::move(folder)),
      truth_(std::move(truth)),
      summary_(std::make_unique<ScanSummary>(input.scan, truth_, v1::StreamOpened())) {
  ScanOutputs::check_spares(folder_, input.scan);
  const formats::ReferenceFiles& files = input.reference_files;
  for (const formats::Path& other :
       {files.white.value_or(""), files.dark.value_or(""), formats::Path(truth_)}) {
    if (!other.empty()) {
      ScanOutputs::check_spares(folder_, formats::open_cube(other));
    }
  }
  formats::check_spares(folder_ / kPicture, input.mask.source());
}

void ScanRecord::record(ScanStream& stream, LiveView* live) {
  stream_ = &stream;
  live_ = live;
  bar_ = std::make_unique<ProgressBar>("lines");
  started_ = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
  const Stopwatch stopwatch;
  const auto stop = [&] {
    seconds_ = stopwatch.seconds();
    bar_.reset();
    if (live_ != nullptr) {
      live_->finish(failure_);
    }
  };
  try {
    stream.run(*this);
  } catch (const std::exception& error) {
    failure_ = error.what();
    stop();
    keep_partial();
    throw;
  }
  stop();
  outputs_->commit(/*complete=*/true);
  write_reports();
}

void ScanRecord::begin(const std::optional<v1::References>& references) {
  preview_ = std::make_shared<ScanPreview>(*input_, stream_->opened(), references);
  if (references) {
    advise_on_white(*references, stream_->opened());
  }
  summary_ = std::make_unique<ScanSummary>(input_->scan, truth_, stream_->opened());
  outputs_ = std::make_unique<ScanOutputs>(folder_, input_->scan, stream_->opened());
  if (live_ != nullptr) {
    live_->show(preview_);
  }
}

void ScanRecord::add(const v1::LineResult& result, double round_trip_seconds) {
  const int line = outputs_->lines();
  const LineView maps = outputs_->add(result.maps(), input_->mask);
  preview_->add(maps);
  summary_->add(line, maps, result.timing(), round_trip_seconds);
  bar_->show(outputs_->lines(), input_->scan.lines);
  if (live_ != nullptr) {
    live_->count_line(round_trip_seconds, result.timing().kernel_seconds());
  }
}

void ScanRecord::keep_partial() {
  if (!outputs_ || outputs_->lines() == 0) {
    return;
  }
  outputs_->commit(/*complete=*/false);
  const int planned = input_->scan.lines;
  say(fmt::format("Kept the first {}{} lines in {}, whose header says so.", outputs_->lines(),
                  planned > 0 ? fmt::format(" of {}", planned) : "",
                  outputs_->maps_path().string()));
  try {
    write_reports();
  } catch (const std::exception& error) {
    say(fmt::format("Their picture and report are missing: {}.", error.what()));
  }
}

void ScanRecord::write_reports() const {
  // Should one fail, an earlier run's would belie these maps.
  for (const char* name : {kRun, kPicture, kReport}) {
    std::filesystem::remove(folder_ / name);
  }
  const Json run = describe();
  formats::write_file(folder_ / kRun,
                      run.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
  const std::string picture = preview_->picture();
  formats::write_file(folder_ / kPicture, picture);
  formats::write_file(folder_ / kReport, report_page(run, picture));
}

Json ScanRecord::describe() const {
  const v1::StreamOpened& opened = stream_->opened();
  const bool dermal = opened.setup().outputs().dermal_absorption();
  Json run = {{"scan", input_->scan.path.string()},
              {"started", started_},
              {"complete", !failure_},
              {"failure", failure_ ? Json(*failure_) : Json()},
              {"maps", outputs_->maps_path().string()},
              {"picture", (folder_ / kPicture).string()},
              {"report", (folder_ / kReport).string()},
              {"dermal_absorption", dermal ? Json(outputs_->dermal_path().string()) : Json()},
              {"version", opened.version()},
              {"client_version", version()},
              {"device", {{"kind", opened.device().kind()}, {"name", opened.device().name()}}},
              {"pixels", input_->scan.format.pixels},
              {"lines", outputs_->lines()},
              {"bands", input_->scan.format.bands},
              {"fitted_bands", opened.fitted_bands_size()},
              {"seconds", seconds_},
              {"reconnections", stream_->reconnections()},
              {"peak_memory_mb", peak_megabytes()}};
  summary_->describe(run);
  run["calibration"] = describe_calibration(*input_, stream_->panel());
  run["mask"] = input_->mask.source();
  run["notes"] = opened.notes();
  run["settings"] = message_to_json(opened.setup());
  return run;
}

}  // namespace unscatter::cli
