#include "server/line_session.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "core/error.h"
#include "core/skin/line_memory.h"
#include "server/line_wire.h"
#include "server/step_clock.h"

namespace unscatter::server {

LineSession::LineSession(Resources& resources, Call& call, Send send)
    : resources_(&resources), call_(&call), send_(std::move(send)) {}

void LineSession::handle(const v1::InvertLinesRequest& request) {
  throw_if_failed();
  if (request.has_line()) {
    const v1::Line& line = request.line();
    handle(IncomingLine{.index = line.index(),
                        .capture_time_ns = line.capture_time_ns(),
                        .bytes = line.data().size(),
                        .copy_to = [&](std::span<std::byte> to) {
                          std::memcpy(to.data(), line.data().data(), to.size());
                        }});
  } else if (request.has_references()) {
    calibrate(request.references());
  } else if (request.has_setup()) {
    open(request.setup());
  } else {
    throw InvalidInput("the request is empty; expected a setup, references or a line");
  }
}

void LineSession::open(const v1::StreamSetup& setup) {
  if (engine_) {
    throw InvalidInput("a second setup came; expected one. Open a new stream to change it");
  }
  const skin::LinePlan plan =
      skin::plan_lines(from_wire(setup, resources_->limits), resources_->tables.source());
  memory_ = resources_->scheduler.admit_memory(skin::stream_bytes(plan));
  engine_ = resources_->engine->open_lines(plan);
  format_ = plan.format;
  obstacle_ = format_.type == SampleType::kFloat32
                  ? ""
                  : fmt::format(
                        "the line holds raw counts ({}), and no white reference has come; expected "
                        "references first, or float32 reflectance",
                        v1::SampleType_Name(setup.sample_type()));

  v1::InvertLinesResponse response;
  *response.mutable_opened() = describe(setup, plan, resources_->engine->device());
  opened_ = response.opened();
  answer(std::move(response));
}

void LineSession::calibrate(const v1::References& references) {
  v1::InvertLinesResponse response;
  v1::ReferencesResult& result = *response.mutable_references();
  if (!engine_) {
    result.set_error("references came before the setup; expected the setup as the first message");
    answer(std::move(response));
    return;
  }
  try {
    search_.reset();
    StreamCalibration calibration(format_, opened_, references);
    if (calibration.has_white()) {
      result.set_dead_samples(use(calibration.calibration()));
    }
    if (calibration.looks_for_panel()) {
      searched_line_.resize(format_.bytes());
      search_ = std::move(calibration);
    }
    obstacle_.clear();
  } catch (const InvalidInput& error) {
    obstacle_ = fmt::format("the last references were refused: {}", error.what());
    result.set_error(error.what());
  }
  answer(std::move(response));
}

std::int64_t LineSession::use(const skin::Calibration& calibration) {
  pipeline_.wait_until_idle();
  throw_if_failed();
  engine_->calibrate(calibration);
  return std::ranges::count_if(calibration, &skin::Response::dead);
}

void LineSession::check(const IncomingLine& line) const {
  if (!obstacle_.empty()) {
    throw InvalidInput(obstacle_);
  }
  check_size("the line", line.bytes, format_);
}

void LineSession::handle(const IncomingLine& line) {
  throw_if_failed();
  const Stopwatch arrival;
  try {
    check(line);
    if (search_ && search_->looks_for_panel()) {
      search(line, *search_, arrival);
    } else {
      start(line, arrival);
    }
  } catch (const InvalidInput& error) {
    answer_without_maps(line, LineOutcome::kRefused, error.what());
  }
}

void LineSession::search(const IncomingLine& line, StreamCalibration& calibration,
                         const Stopwatch& arrival) {
  line.copy_to(searched_line_);
  std::optional<v1::FoundPanel> panel =
      calibration.look_at(line.index, {.format = format_, .data = searched_line_.data()});
  if (panel) {
    use(calibration.calibration());
  } else if (!calibration.has_white()) {
    answer_without_maps(line, LineOutcome::kUncalibrated, calibration.obstacle());
    return;
  }
  IncomingLine copy = line;
  copy.copy_to = [&](std::span<std::byte> to) { std::ranges::copy(searched_line_, to.begin()); };
  start(copy, arrival, std::move(panel));
}

void LineSession::start(const IncomingLine& line, const Stopwatch& arrival,
                        std::optional<v1::FoundPanel> panel) {
  // A line with a panel is never skipped, since all slots were emptied to calibrate.
  const std::optional<int> slot =
      opened_.setup().skip_when_behind() ? pipeline_.try_acquire_slot() : pipeline_.acquire_slot();
  if (!slot) {
    answer_without_maps(line, LineOutcome::kSkipped);
    return;
  }
  resources_->metrics.record_wait(Queue::kLines, arrival.seconds());
  urgency_[*slot] = resources_->scheduler.begin_urgent();
  line.copy_to(engine_->input(*slot));
  engine_->start(*slot);
  pipeline_.queue(
      [this, started = Started{.index = line.index,
                               .capture_time_ns = line.capture_time_ns,
                               .slot = *slot,
                               .since_arrival = arrival,
                               .panel = std::move(panel)}] { answer_with_maps(started); });
}

void LineSession::answer_without_maps(const IncomingLine& line, LineOutcome outcome,
                                      const std::string& reason) {
  v1::InvertLinesResponse response;
  v1::LineResult& result = *response.mutable_line();
  result.set_index(line.index);
  result.set_capture_time_ns(line.capture_time_ns);
  if (outcome == LineOutcome::kRefused) {
    result.set_error(reason);
  } else if (outcome == LineOutcome::kUncalibrated) {
    result.mutable_uncalibrated()->set_reason(reason);
  } else {
    result.mutable_skipped();
  }
  resources_->metrics.count_line(outcome);
  answer(std::move(response));
}

void LineSession::answer_with_maps(const Started& line) {
  v1::LineResult& result = *maps_response_.mutable_line();
  result.set_index(line.index);
  result.set_capture_time_ns(line.capture_time_ns);
  result.clear_panel();
  if (line.panel) {
    *result.mutable_panel() = *line.panel;
  }
  try {
    throw_if_failed();
    StepClock clock(resources_->metrics);
    fill(*result.mutable_maps(), engine_->finish(line.slot, clock), format_,
         opened_.setup().outputs());
    result.mutable_timing()->set_kernel_seconds(clock.kernel_seconds());
    result.mutable_timing()->set_device_seconds(clock.device_seconds());
  } catch (const std::exception&) {
    call_->end(resources_->current_ending());
    failed_ = true;
  }
  urgency_[line.slot].reset();
  pipeline_.release_slot(line.slot);
  if (failed_) {
    return;
  }
  const double seconds = line.since_arrival.seconds();
  const bool late = seconds > resources_->options.line_deadline.count();
  result.mutable_timing()->set_server_seconds(seconds);
  resources_->metrics.record_line_duration(seconds, late);
  resources_->metrics.count_line(LineOutcome::kInverted);
  call_->count_line(late);
  send_(maps_response_);
  resources_->metrics.count_pixels(result.maps().flags());
}

void LineSession::answer(v1::InvertLinesResponse response) {
  pipeline_.queue([this, response = std::move(response)] {
    if (!failed_) {
      send_(response);
    }
  });
}

void LineSession::throw_if_failed() const {
  if (failed_) {
    throw Cancelled();
  }
}

}  // namespace unscatter::server
