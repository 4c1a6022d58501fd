#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <stop_token>

#include "unscatter/line_stream.h"

namespace unscatter::cli {

struct Pace {
  /// The time from one line to the next. Zero sends each as soon as there is room.
  std::chrono::duration<double> period{0};
  /// The most lines that wait for their answers. 1 is back to back, and uses a single thread.
  int window = 6;
  /// When line 0 was due, if the pump takes up a scan that began earlier.
  std::optional<std::chrono::steady_clock::time_point> start;
};

/// A line's samples, or none after the last line. It may wait for one until it is told to stop.
using LineSource = std::function<std::span<const std::byte>(int line, const std::stop_token&)>;
/// Returns false to drop the stream.
using LineSink = std::function<bool(const v1::LineResult& result, double round_trip_seconds)>;

/// Plays a camera: sends lines from `first` on, closes the stream, and hands each answer to `sink`
/// on the calling thread. After an interrupt it sends no more. Throws what `source`, `sink` or the
/// stream throw, and for a line that the server refuses.
void pump(client::LineStream& stream, int first, const Pace& pace, const LineSource& source,
          const LineSink& sink);

}  // namespace unscatter::cli
