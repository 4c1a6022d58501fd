#include "cli/pump.h"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <thread>

#include <fmt/format.h>

#include "cli/console.h"

namespace unscatter::cli {
namespace {

using Clock = std::chrono::steady_clock;

class Pump {
 public:
  Pump(client::LineStream& stream, const Pace& pace, const LineSource& source, const LineSink& sink)
      : stream_(&stream), pace_(pace), source_(&source), sink_(&sink) {}

  void run_in_turn(int count) {
    for (int line = 0; line < count && send(line, {}); ++line) {
      receive();
    }
    stream_->close();
    while (receive()) {
    }
  }

  void run_overlapped(int count) {
    std::exception_ptr sender_error;
    std::jthread sender([&](const std::stop_token& stop) {
      const std::stop_callback unblock(stop, [&] { stream_->cancel(); });
      try {
        for (int line = 0; line < count && send(line, stop); ++line) {
        }
      } catch (...) {
        sender_error = std::current_exception();
      }
      stream_->close();
    });
    while (receive()) {
    }
    sender.join();
    if (sender_error) {
      std::rethrow_exception(sender_error);
    }
  }

 private:
  bool send(int line, const std::stop_token& stop) {
    const std::span<const std::byte> samples = (*source_)(line);
    const auto due = start_ + std::chrono::duration_cast<Clock::duration>(line * pace_.period);
    std::unique_lock lock(mutex_);
    answer_came_.wait(lock, stop, [&] { return line - answered_ < pace_.window; });
    while (Clock::now() < due && !stop.stop_requested() && !interrupted()) {
      answer_came_.wait_until(lock, std::min(due, Clock::now() + std::chrono::milliseconds(100)));
    }
    lock.unlock();
    return !stop.stop_requested() && !interrupted() && stream_->send(line, samples);
  }

  bool receive() {
    const std::optional<v1::LineResult> result = stream_->receive();
    if (!result) {
      return false;
    }
    const double seconds = 1e-9 * static_cast<double>(client::now_ns() - result->capture_time_ns());
    if (!result->has_maps()) {
      throw std::runtime_error(
          fmt::format("the server refused line {}: {}", result->index(), result->error()));
    }
    {
      const std::scoped_lock lock(mutex_);
      ++answered_;
    }
    answer_came_.notify_one();
    (*sink_)(*result, seconds);
    return true;
  }

  client::LineStream* stream_;
  Pace pace_;
  const LineSource* source_;
  const LineSink* sink_;
  Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  std::condition_variable_any answer_came_;
  int answered_ = 0;
};

}  // namespace

void pump(client::LineStream& stream, int count, const Pace& pace, const LineSource& source,
          const LineSink& sink) {
  Pump camera(stream, pace, source, sink);
  if (pace.window == 1) {
    camera.run_in_turn(count);
  } else {
    camera.run_overlapped(count);
  }
}

}  // namespace unscatter::cli
