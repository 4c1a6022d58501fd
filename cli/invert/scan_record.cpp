#include "cli/invert/scan_record.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/invert/scan_references.h"
#include "cli/invert/scan_report.h"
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

Json given(const std::string& flag) {
  return flag.empty() ? Json() : Json(flag);
}

Json describe_calibration(const ScanInput& input, const ScanStream& stream) {
  if (!input.references) {
    return nullptr;
  }
  const v1::References& references = *input.references;
  Json calibration = {
      {"white", references.find_panel() ? Json("auto") : or_null(input.reference_files.white)},
      {"white_lines", given(input.white_lines)},
      {"white_region", given(input.white_region)},
      {"dark", or_null(input.reference_files.dark)},
      {"dark_of_white", or_null(input.reference_files.dark_of_white)},
      {"exposure_ratio", references.has_exposure_ratio() ? references.exposure_ratio() : 1},
      {"saturation_level", stream.saturation_level()},
      {"panel_reflectance", references.panel_reflectance()},
      {"panel", nullptr}};
  if (const std::optional<v1::FoundPanel>& panel = stream.panel()) {
    calibration["panel"] = {{"first_line", panel->first_line()},
                            {"last_line", panel->last_line()},
                            {"first_pixel", panel->first_pixel()},
                            {"last_pixel", panel->last_pixel()}};
  }
  return calibration;
}

std::vector<formats::ResultFile> result_files(const ScanInput& input, bool with_ome_tiff) {
  std::vector<formats::ResultFile> files;
  ScanOutputs::add_files(files, input.setup.outputs(), with_ome_tiff);
  files.insert(files.end(), {formats::text_file(kRun, "\"client_version\":"),
                             formats::picture_file(kPicture, "skin maps"),
                             formats::text_file(kReport, "<title>Skin maps of ")});
  return files;
}

std::vector<formats::Path> input_files(const ScanInput& input, const formats::Path& truth) {
  std::vector<formats::Path> files = input.scan.files;
  files.insert(files.end(), {input.mask.source(), input.responses.file, input.responses.lamp});
  for (const std::optional<formats::Path>& other :
       {input.reference_files.white, input.reference_files.dark}) {
    if (other) {
      std::ranges::copy(open_reference(input.frame ? input.raw_frames : input.scan, *other).files,
                        std::back_inserter(files));
    }
  }
  if (!truth.empty()) {
    std::ranges::copy(formats::open_cube(truth).files, std::back_inserter(files));
  }
  return files;
}

}  // namespace

ScanRecord::ScanRecord(const ScanInput& input, const formats::Path& folder, std::string truth,
                       bool with_ome_tiff)
    : input_(&input),
      folder_(folder, result_files(input, with_ome_tiff), input_files(input, truth)),
      place_(folder),
      truth_(std::move(truth)),
      with_ome_tiff_(with_ome_tiff),
      summary_(std::make_unique<ScanSummary>(input.scan, truth_, v1::StreamOpened())) {
  folder_.place_for_a_part();
}

void ScanRecord::record(ScanStream& stream, LiveView* live) {
  stream_ = &stream;
  live_ = live;
  bar_ = std::make_unique<ProgressBar>(fmt::format("{}s", input_->unit()));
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
    stop();
    if (summary_->fitted_pixels() == 0) {
      throw InvalidInput(fmt::format("no pixel of {} could be fitted: {}",
                                     input_->scan.path.string(), fmt::join(advice_, "; ")));
    }
    stream.say_new(advice_);
    if (with_ome_tiff_) {
      outputs_->write_ome_tiff(folder_);
    }
    write_reports();
  } catch (const std::exception& error) {
    failure_ = error.what();
    stop();
    keep_partial();
    throw;
  }
  outputs_->finish(/*complete=*/true);
  commit(folder_);
}

void ScanRecord::begin(const std::optional<v1::References>& references) {
  summary_ = std::make_unique<ScanSummary>(input_->scan, truth_, stream_->opened());
  outputs_ = std::make_unique<ScanOutputs>(folder_, input_->scan, stream_->opened());
  if (!input_->frame) {
    preview_ = std::make_shared<ScanPreview>(*input_, stream_->opened(), references, 0);
    if (live_ != nullptr) {
      live_->begin(preview_);
    }
  }
}

/// A preview takes the host longer than a frame takes a GPU.
bool ScanRecord::shows_next_frame() const {
  const bool is_last = outputs_->lines() + input_->rows_at_once() == input_->scan.lines;
  return !preview_ || is_last || since_preview_.seconds() > (live_ != nullptr ? 0.1 : 2);
}

void ScanRecord::add(const v1::LineResult& result, double round_trip_seconds) {
  const bool is_shown = !input_->frame || shows_next_frame();
  if (input_->frame && is_shown) {
    preview_ =
        std::make_shared<ScanPreview>(*input_, stream_->opened(), std::nullopt, outputs_->lines());
  }
  for (int row = 0; row < input_->rows_at_once(); ++row) {
    const int line = outputs_->lines();
    const LineView maps = outputs_->add(result.maps(), input_->mask);
    summary_->add(line, maps, result.timing(), round_trip_seconds);
    if (is_shown) {
      preview_->add(maps);
    }
  }
  advice_ = result.notes();
  since_preview_ = is_shown ? Stopwatch() : since_preview_;
  bar_->show(outputs_->lines() / input_->rows_at_once(),
             input_->scan.lines / input_->rows_at_once());
  if (live_ != nullptr) {
    live_->count_answer(preview_, round_trip_seconds, result.timing().kernel_seconds());
  }
}

void ScanRecord::keep_partial() {
  if (!outputs_ || summary_->fitted_pixels() == 0) {
    return;
  }
  outputs_->finish(/*complete=*/false);
  place_ = folder_.place_for_a_part();
  try {
    write_reports();
  } catch (const std::exception& error) {
    say(fmt::format("The picture or the report is missing: {}.", error.what()));
  }
  folder_.commit_as_a_part();
  const int planned = input_->scan.lines;
  say(fmt::format("Kept the first {}{} lines in {}, whose header says so.", outputs_->lines(),
                  planned > 0 ? fmt::format(" of {}", planned) : "",
                  (place_ / "maps.hdr").string()));
}

void ScanRecord::write_reports() {
  const Json run = describe();
  folder_.write(kRun, run.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
  const std::string picture = preview_->picture();
  folder_.write(kPicture, picture);
  folder_.write(kReport, report_page(run, picture));
}

Json ScanRecord::describe() const {
  const v1::StreamOpened& opened = stream_->opened();
  const bool dermal = opened.setup().outputs().dermal_absorption();
  Json run = {
      {"scan", input_->scan.path.string()},
      {"started", started_},
      {"complete", !failure_},
      {"failure", failure_ ? Json(*failure_) : Json()},
      {"maps", (place_ / "maps.hdr").string()},
      {"picture", (place_ / kPicture).string()},
      {"report", (place_ / kReport).string()},
      {"dermal_absorption", dermal ? Json((place_ / "dermal_absorption.hdr").string()) : Json()},
      {"ome_tiff",
       with_ome_tiff_ && !failure_ ? Json((place_ / ScanOutputs::kOmeTiff).string()) : Json()},
      {"version", opened.version()},
      {"client_version", version()},
      {"device", {{"kind", opened.device().kind()}, {"name", opened.device().name()}}},
      {"pixels", input_->scan.format.pixels},
      {"lines", outputs_->lines()},
      {"frames", input_->scan.frames > 1 ? outputs_->lines() / input_->scan.frame_lines() : 1},
      {"bands", input_->scan.format.bands},
      {"fitted_bands", opened.fitted_bands_size()},
      {"seconds", seconds_},
      {"reconnections", stream_->reconnections()},
      {"peak_memory_mb", peak_megabytes()}};
  summary_->describe(run);
  run["calibration"] = describe_calibration(*input_, *stream_);
  run["mask"] = input_->mask.source();
  Json& notes = run["notes"] = input_->notes;
  for (const auto* more : {&opened.notes(), &advice_}) {
    std::ranges::copy(*more, std::back_inserter(notes));
  }
  run["responses"] = given(input_->responses.file);
  run["lamp"] = given(input_->responses.lamp);
  v1::StreamSetup settings = opened.setup();
  settings.clear_responses();
  run["settings"] = message_to_json(settings);
  return run;
}

}  // namespace unscatter::cli
