#include "cli/invert/scan_stream.h"

#include <thread>

#include <fmt/format.h>

#include "cli/common/console.h"
#include "cli/scan/scan_frames.h"
#include "core/base/error.h"

namespace unscatter::cli {
namespace {

using namespace std::chrono_literals;

constexpr int kUnknown = std::numeric_limits<int>::max();

}  // namespace

ScanStream::ScanStream(const ScanInput& input, client::Client client, Options options)
    : input_(&input),
      options_(std::move(options)),
      read_(input.frame ? whole_frames(input.raw_frames) : input.scan.reader()),
      references_(input.references),
      client_(std::move(client)),
      first_stream_(client_.open_lines(input.setup)),
      opened_(first_stream_->opened()),
      lines_(input.reading.growing ? kUnknown : input.scan.lines / input.rows_at_once()) {}

void ScanStream::run(Listener& listener) {
  if (is_calibrated()) {
    listener.begin(references_);
  }
  const Pace pace{.period = options_.line_period,
                  .window = input_->frame ? 3 : Pace().window,
                  .start = std::chrono::steady_clock::now()};
  for (bool again = true; again;) {
    again = false;
    std::optional<client::LineStream> first = std::exchange(first_stream_, std::nullopt);
    client::LineStream stream = first ? std::move(*first) : client_.open_lines(input_->setup);
    if (references_) {
      stream.send_references(*references_);
    }
    try {
      pump(
          stream, answered_, pace,
          [&](int line, const std::stop_token& stop) { return read(line, stop); },
          [&](const v1::LineResult& result, double round_trip_seconds) {
            saturation_level_ = stream.references().saturation_level();
            say_new(stream.references().notes());
            again = !take(result, round_trip_seconds, listener);
            return !again;
          });
    } catch (const client::Error&) {
      if (answered_ < lines_) {
        stop_if_interrupted();
        throw;
      }
    }
  }
  if (answered_ < lines_) {
    stop_if_interrupted();
  }
  if (!is_calibrated()) {
    throw InvalidInput(fmt::format(
        "no white panel was found in the {} lines of {}: {}. Expected a panel of 3 lines or more, "
        "across at least a quarter of the line, or --white-lines FIRST:LAST, or --white WHITE.hdr",
        lines_, input_->scan.path.string(), why_uncalibrated_));
  }
}

void ScanStream::say_new(const google::protobuf::RepeatedPtrField<std::string>& notes) {
  for (const std::string& note : notes) {
    if (std::ranges::count(said_, note) == 0) {
      options_.say(as_note(said_.emplace_back(note)));
    }
  }
}

void ScanStream::tell_of_outage(const client::Error& error, double patience_s) {
  is_in_outage_ = true;
  options_.say(fmt::format("At {} {}: {}. Trying again for up to {:g} s.", input_->unit(),
                           answered_, error.what(), patience_s));
}

bool ScanStream::wait_for(int line, const std::stop_token& stop) {
  // A count in the header may be one that the camera keeps raising, so it is only a hint.
  const int promised = input_->scan.lines;
  const double patience = line == promised ? std::min(1.0, input_->given.follow_timeout_s)
                                           : input_->given.follow_timeout_s;
  for (const Stopwatch waited; line >= input_->scan.lines_present();
       std::this_thread::sleep_for(2ms)) {
    if (stop.stop_requested() || interrupted() || line == lines_) {
      return false;
    }
    if (waited.seconds() > patience) {
      if (line < promised) {
        throw std::runtime_error(fmt::format(
            "no line has come for {:g} s, and the header promises {}; see --follow-timeout-s",
            patience, promised));
      }
      lines_ = line;
    }
  }
  return true;
}

std::span<const std::byte> ScanStream::read(int line, const std::stop_token& stop) {
  if (input_->reading.growing ? !wait_for(line, stop) : line >= lines_) {
    return {};
  }
  const LineView raw = read_(line);
  return {static_cast<const std::byte*>(raw.data), raw.format.bytes()};
}

bool ScanStream::take(const v1::LineResult& result, double round_trip_seconds, Listener& listener) {
  if (std::exchange(is_in_outage_, false)) {
    ++reconnections_;
    options_.say(
        fmt::format("The server is back. Going on from {} {}.", input_->unit(), result.index()));
  }
  if (result.has_panel() && references_) {
    v1::FoundPanel& panel = panel_.emplace(result.panel());
    options_.say(fmt::format("Found {} white panel in lines {} to {}, over pixels {} to {}.",
                             is_calibrated() ? "a brighter" : "the", panel.first_line(),
                             panel.last_line(), panel.first_pixel(), panel.last_pixel()));
    references_->set_allocated_white(panel.release_white());
    answered_ = 0;
    listener.begin(references_);
    return false;
  }
  if (result.has_uncalibrated()) {
    why_uncalibrated_ = result.uncalibrated().reason();
  } else {
    listener.add(result, round_trip_seconds);
    ++answered_;
  }
  return true;
}

}  // namespace unscatter::cli
