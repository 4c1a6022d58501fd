#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <stop_token>

#include "unscatter/frame_stream.h"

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
template <class Result>
using Sink = std::function<bool(const Result& result, double round_trip_seconds)>;
using LineSink = Sink<v1::LineResult>;

/// Plays a camera: sends lines from `first` on, closes the stream, and hands each answer to `sink`
/// on the calling thread. After an interrupt it sends no more. Throws what `source`, `sink` or the
/// stream throw, and for a line that the server refuses.
void pump(client::LineStream& stream, int first, const Pace& pace, const LineSource& source,
          const LineSink& sink);

/// The same for frames, as fast as they go.
void pump(client::FrameStream& stream, const LineSource& source, const Sink<v1::FrameResult>& sink);

}  // namespace unscatter::cli
