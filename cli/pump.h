#pragma once

#include <chrono>
#include <functional>
#include <span>

#include "unscatter/line_stream.h"

namespace unscatter::cli {

struct Pace {
  /// The time from one line to the next. Zero sends each as soon as there is room.
  std::chrono::duration<double> period{0};
  /// The most lines that wait for their answers. 1 is back to back, and uses a single thread.
  int window = 6;
};

using LineSource = std::function<std::span<const std::byte>(int line)>;
using LineSink = std::function<void(const v1::LineResult& result, double round_trip_seconds)>;

/// Plays a camera: sends `count` lines, closes the stream, and hands each answer to `sink` on the
/// calling thread. After an interrupt it sends no more. Throws what `source`, `sink` or the stream
/// throw, and for a line that the server refuses.
void pump(client::LineStream& stream, int count, const Pace& pace, const LineSource& source,
          const LineSink& sink);

}  // namespace unscatter::cli
