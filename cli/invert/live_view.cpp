#include "cli/invert/live_view.h"

#include <thread>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/console.h"
#include "core/base/text.h"
#include "unscatter/array.h"

namespace unscatter::cli {
namespace {

using server::HttpReply;

constexpr const char* kLivePage =
#include "live_view.html.inc"
    ;

int whole_parameter(const server::HttpServer::Query& query, const std::string& name) {
  const auto found = query.find(name);
  const double value = found == query.end() ? kNaN : parse_number(found->second).value_or(kNaN);
  return static_cast<int>(whole_number(name, value, {.low = 0, .high = 1e9}));
}

Json colours_of(figures::Palette palette) {
  Json colours;
  for (int step = 0; step < 256; ++step) {
    const auto [red, green, blue] = figures::colour_at(palette, step / 255.0);
    colours.push_back({red, green, blue});
  }
  return colours;
}

v1::FitRequest fit_request(const v1::StreamSetup& setup, std::span<const float> reflectance) {
  v1::FitRequest request;
  v1::FitSettings& settings = *request.mutable_settings();
  *settings.mutable_wavelengths_nm() = setup.wavelengths_nm();
  *settings.mutable_fwhm_nm() = setup.fwhm_nm();
  if (setup.has_responses()) {
    *settings.mutable_responses() = setup.responses();
  }
  *settings.mutable_model() = setup.model();
  settings.set_solver(setup.solver());
  settings.mutable_outputs()->set_fitted_reflectance(true);
  *request.mutable_reflectance() = v1::make_array(reflectance, {1, reflectance.size()});
  return request;
}

}  // namespace

LiveView::LiveView(const ScanInput& input, client::Client client, const v1::StreamOpened& opened,
                   int port)
    : input_(&input),
      client_(std::move(client)),
      device_(opened.device().name()),
      panels_(ScanPreview::panels(opened)),
      http_({.host = "127.0.0.1", .port = port}, routes()) {}

std::string LiveView::address() const {
  return fmt::format("http://{}/", http_.address().text());
}

void LiveView::begin(std::shared_ptr<const ScanPreview> preview) {
  const std::scoped_lock lock(mutex_);
  state_ = {.preview = std::move(preview),
            .pass = state_.pass + 1,
            .since_request = state_.since_request};
}

void LiveView::count_answer(std::shared_ptr<const ScanPreview> preview, double round_trip_seconds,
                            double kernel_seconds) {
  const std::scoped_lock lock(mutex_);
  state_.pass += preview != state_.preview ? 1 : 0;
  state_.preview = std::move(preview);
  state_.round_trip.add(round_trip_seconds);
  state_.kernels.add(kernel_seconds);
}

void LiveView::finish(const std::optional<std::string>& failure) {
  const std::scoped_lock lock(mutex_);
  state_.finished = true;
  state_.failure = failure;
}

void LiveView::linger() const {
  // A browser lets a hidden page ask about once a second.
  constexpr double kClosedAfterSeconds = 3;
  const auto is_wanted = [&] {
    const std::optional<Stopwatch> since = state().since_request;
    return on_terminal() || (since && since->seconds() < kClosedAfterSeconds);
  };
  if (is_wanted()) {
    say(fmt::format("The live view stays at {} until Ctrl-C{}.", address(),
                    on_terminal() ? "" : ", or until its page is closed"));
  }
  while (is_wanted() && !interrupted()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

LiveView::State LiveView::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

std::shared_ptr<const ScanPreview> LiveView::preview() const {
  std::shared_ptr<const ScanPreview> preview = state().preview;
  if (!preview) {
    throw InvalidInput("no line has been calibrated yet");
  }
  return preview;
}

server::HttpServer::Routes LiveView::routes() {
  return {{"/", [](const Query&) { return HttpReply::html(kLivePage); }},
          {"/layout", [this](const Query&) { return layout(); }},
          {"/progress", [this](const Query&) { return progress(); }},
          {"/rows", [this](const Query& query) { return rows(query); }},
          {"/spectrum", [this](const Query& query) { return spectrum(query); }}};
}

HttpReply LiveView::layout() const {
  const formats::Cube& scan = input_->scan;
  Json maps;
  for (const figures::MapPanel& panel : panels_) {
    maps.push_back({{"title", panel.title},
                    {"unit", panel.unit},
                    {"scale", panel.scale},
                    {"fades", panel.fades},
                    {"colours", colours_of(panel.palette)}});
  }
  return HttpReply::json(to_text({{"title", input_->scan.path.filename().string()},
                                  {"device", device_},
                                  {"pixels", scan.format.pixels},
                                  {"planned_lines", scan.frame_lines()},
                                  {"frames", input_->frame ? scan.frames : 0},
                                  {"columns", ScanPreview::columns_for(scan.format.pixels)},
                                  {"wavelengths_nm", scan.wavelengths_nm},
                                  {"flag_names", flag_names((1U << unsigned{kFlagBits}) - 1)},
                                  {"maps", maps}}));
}

HttpReply LiveView::progress() {
  const std::scoped_lock lock(mutex_);
  state_.since_request.emplace();
  return HttpReply::json(to_text({{"pass", state_.pass},
                                  {"lines", state_.round_trip.count()},
                                  {"finished", state_.finished},
                                  {"failure", state_.failure ? Json(*state_.failure) : Json()},
                                  {"median_ms", 1e3 * state_.round_trip.median()},
                                  {"p99_ms", 1e3 * state_.round_trip.percentile(0.99)},
                                  {"kernels_ms", 1e3 * state_.kernels.median()}}));
}

/// One word with the lines to a row, and then the cells.
HttpReply LiveView::rows(const Query& query) const {
  const ScanPreview::Rows rows = preview()->rows_from(whole_parameter(query, "from"));
  std::string bytes(reinterpret_cast<const char*>(&rows.lines_per_row), sizeof rows.lines_per_row);
  bytes.append(reinterpret_cast<const char*>(rows.words.data()),
               std::span(rows.words).size_bytes());
  return {.media_type = "application/octet-stream", .body = std::move(bytes)};
}

HttpReply LiveView::spectrum(const Query& query) const {
  const std::vector<float> measured =
      preview()->reflectance(whole_parameter(query, "line"), whole_parameter(query, "pixel"));
  Json reply = {{"measured", measured}};
  try {
    const v1::FitResponse fit =
        client_.fit(fit_request(input_->setup, measured), {.timeout = std::chrono::seconds(5)});
    reply["fitted"] = v1::elements<float>(fit.fitted_reflectance());
    reply["window_nm"] = {fit.used().model().window_min_nm(), fit.used().model().window_max_nm()};
  } catch (const client::Error& error) {
    reply["error"] = error.what();
  }
  return HttpReply::json(to_text(reply));
}

}  // namespace unscatter::cli
