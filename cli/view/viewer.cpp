#include "cli/view/viewer.h"

#include <thread>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/view/scan_replies.h"
#include "formats/regions/geojson.h"
#include "formats/text/encoding.h"

namespace unscatter::cli {
namespace {

using server::HttpReply;

const auto kPageFiles = std::to_array<server::EmbeddedFile>({
#include "page_files.inc"
});

Json describe_styles(const std::vector<figures::MapStyle>& styles) {
  Json maps = Json::array();
  for (const figures::MapStyle& style : styles) {
    maps.push_back({{"name", style.name},
                    {"title", style.title},
                    {"unit", style.unit},
                    {"scale", style.scale},
                    {"fades", style.fades},
                    {"palette", static_cast<int>(style.palette)},
                    {"range", style.range ? Json{style.range->low, style.range->high} : Json()},
                    {"logarithmic", style.logarithmic}});
  }
  return maps;
}

HttpReply palettes() {
  using enum figures::Palette;
  Json all;
  for (const figures::Palette palette : {kBrown, kRed, kFlame, kSea}) {
    for (int step = 0; step < 256; ++step) {
      const auto [red, green, blue] = figures::colour_at(palette, step / 255.0);
      all[static_cast<int>(palette)].push_back({red, green, blue});
    }
  }
  return HttpReply::json(to_text(all));
}

HttpReply tidy_geojson(const std::string& bytes) {
  const formats::GeoJsonRegions file = formats::parse_geojson(formats::decode_text(bytes));
  return HttpReply::json(fmt::format(R"({{"regions":{},"notes":{}}})",
                                     formats::format_geojson(file.regions), to_text(file.notes)));
}

}  // namespace

Viewer::Viewer(Study& study, LazyConnection& connection, Options options)
    : study_(&study),
      connection_(&connection),
      options_(std::move(options)),
      progress_{.is_live = options_.is_live},
      http_({.host = "127.0.0.1", .port = options_.port}, routes(),
            {.any_address = false, .most_body_bytes = formats::kMostGeoJsonBytes}, posts()) {}

std::string Viewer::address() const {
  return fmt::format("http://{}/", http_.address().text());
}

void Viewer::show_status(std::string status) {
  const std::scoped_lock lock(mutex_);
  progress_.status = std::move(status);
}

void Viewer::count_answer(double round_trip_seconds, double kernel_seconds) {
  const std::scoped_lock lock(mutex_);
  progress_.round_trip.add(round_trip_seconds);
  progress_.kernels.add(kernel_seconds);
}

void Viewer::finish(std::string status) {
  const std::scoped_lock lock(mutex_);
  progress_.status = std::move(status);
  progress_.is_live = false;
}

void Viewer::linger() const {
  // A browser lets a hidden page ask about once a second.
  constexpr double kClosedAfterSeconds = 3;
  const auto is_wanted = [&] {
    const std::scoped_lock lock(mutex_);
    const std::optional<Stopwatch>& since = progress_.since_request;
    return on_terminal() || (since && since->seconds() < kClosedAfterSeconds);
  };
  if (is_wanted() && !interrupted()) {
    say(fmt::format("The live view stays at {} until Ctrl-C{}.", address(),
                    on_terminal() ? "" : ", or until its page is closed"));
  }
  while (is_wanted() && !interrupted()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

server::HttpServer::Routes Viewer::routes() {
  const auto scan_of = [this](const Query& query) {
    return study_->open(whole_parameter(query, "scan"));
  };
  server::HttpServer::Routes routes = {
      {"/study", [this](const Query&) { return describe_study(); }},
      {"/palettes", [](const Query&) { return palettes(); }},
      {"/regions",
       [this](const Query&) { return HttpReply::json(formats::format_geojson(options_.regions)); }},
      {"/map", [=](const Query& query) { return map_reply(*scan_of(query), query); }},
      {"/photograph", [=](const Query& query) { return photograph_reply(*scan_of(query), query); }},
      {"/pixel",
       [=, this](const Query& query) { return pixel_reply(*scan_of(query), query, fitter()); }}};
  for (const server::EmbeddedFile& file : kPageFiles) {
    routes[file.name == "index.html" ? "/" : fmt::format("/{}", file.name)] =
        [&file](const Query&) { return HttpReply::file(file); };
  }
  return routes;
}

server::HttpServer::Posts Viewer::posts() {
  return {{"/regions", [](const Query&, const std::string& file) { return tidy_geojson(file); }},
          {"/table", [this](const Query& query,
                            const std::string& geojson) { return table(query, geojson); }},
          {"/measure", [this](const Query& query, const std::string& geojson) {
             const std::scoped_lock lock(measuring_);
             take_regions(geojson);
             Json measures = Json::array();
             std::ranges::transform(
                 compared({whole_parameter(query, "scan"), whole_parameter(query, "frame")},
                          {whole_parameter(query, "baseline_scan"),
                           whole_parameter(query, "baseline_frame")}),
                 std::back_inserter(measures), describe_measure);
             return HttpReply::json(to_text(measures));
           }}};
}

HttpReply Viewer::describe_study() {
  std::unique_lock lock(mutex_);
  progress_.since_request.emplace();
  Json study = {{"title", options_.title},
                {"notes", options_.notes},
                {"live", progress_.is_live},
                {"status", progress_.status},
                {"median_ms", 1e3 * progress_.round_trip.median()},
                {"p99_ms", 1e3 * progress_.round_trip.percentile(0.99)},
                {"kernels_ms", 1e3 * progress_.kernels.median()},
                {"baseline", options_.baseline},
                {"interval_s", or_null(options_.interval_s)},
                {"scans", Json::array()}};
  lock.unlock();
  study_->refresh();
  const std::vector<Study::Scan> scans = study_->scans();
  for (const Moment& moment : moments_of(scans, options_.interval_s)) {
    if (const auto& [facts, edition, growing] = scans[moment.scan]; moment.frame == 0) {
      study["scans"].push_back({{"edition", edition},
                                {"name", facts.name},
                                {"time", facts.time ? Json(facts.time->text()) : Json()},
                                {"seconds", moment.seconds},
                                {"pixels", facts.size.pixels},
                                {"lines", growing ? growing->size().lines : facts.size.lines},
                                {"frames", facts.frames},
                                {"lines_present", growing ? growing->lines_present()
                                                          : facts.frames * facts.size.lines}});
    }
  }
  study["maps"] = describe_styles(study_->styles());
  return HttpReply::json(to_text(study));
}

FitSpectrum Viewer::fitter() const {
  return [this](const v1::FitRequest& request) {
    return connection_->client().fit(request, {.timeout = std::chrono::seconds(20)});
  };
}

void Viewer::take_regions(const std::string& geojson) {
  if (geojson != measured_.geojson) {
    measured_ = {.geojson = geojson, .regions = formats::parse_geojson(geojson).regions};
  }
}

std::vector<RegionMeasure> Viewer::measures_of(Picture picture) {
  const auto [edition, frame] = picture;
  stop_if_interrupted();
  const std::shared_ptr<const MappedScan> scan = study_->open(edition);
  const int lines =
      std::clamp(scan->lines_present() - scan->first_line(frame), 0, scan->size().lines);
  Known& known = measured_.known[picture];
  try {
    if (known.lines != lines) {
      known = {.lines = lines,
               .measures = measure_regions(*scan, frame, measured_.regions, fitter())};
    }
  } catch (const std::runtime_error& error) {
    // The maps are worth having without the scan or the server.
    known = {.measures = measure_regions(*scan, frame, measured_.regions, nullptr)};
    for (RegionMeasure& measure : known.measures) {
      measure.remark =
          measure.remark.empty() ? fmt::format("no fit: {}", error.what()) : measure.remark;
    }
  }
  return known.measures;
}

std::vector<RegionMeasure> Viewer::compared(Picture picture, Picture baseline) {
  std::vector<RegionMeasure> measures = measures_of(picture);
  compare_regions(measures, measures_of(baseline), *study_->open(picture.edition), fitter());
  return measures;
}

HttpReply Viewer::table(const Query& query, const std::string& geojson) {
  const std::scoped_lock lock(measuring_);
  take_regions(geojson);
  RegionTable table{.scans = study_->scans()};
  table.moments = moments_of(table.scans, options_.interval_s);
  table.baseline = whole_number("the baseline", whole_parameter(query, "baseline"),
                                {.low = 0, .high = static_cast<double>(table.moments.size()) - 1});
  std::ranges::transform(measured_.regions, std::back_inserter(table.regions), &Region::name);
  const auto picture_of = [&](const Moment& moment) {
    return Picture{.edition = table.scans[moment.scan].edition, .frame = moment.frame};
  };
  for (const Moment& moment : table.moments) {
    table.measures.push_back(
        compared(picture_of(moment), picture_of(table.moments[table.baseline])));
  }
  HttpReply reply{.media_type = "text/csv; charset=utf-8",
                  .body = fmt::format("{}\n", kRegionColumns)};
  for (std::size_t moment = 0; moment < table.moments.size(); ++moment) {
    reply.body += table.csv_rows(moment);
  }
  return reply;
}

}  // namespace unscatter::cli
