#include "cli/common/pump.h"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <thread>

#include <fmt/format.h>

#include "cli/common/console.h"

namespace unscatter::cli {
namespace {

using Clock = std::chrono::steady_clock;

void check_answered(const v1::LineResult& result) {
  if (!result.has_maps() && !result.has_uncalibrated()) {
    throw std::runtime_error(
        fmt::format("the server refused line {}: {}", result.index(), result.error()));
  }
}

void check_answered(const v1::FrameResult& result) {
  if (!result.has_sized()) {
    throw std::runtime_error("the server refused a frame: " + result.error());
  }
}

template <class Stream, class Result>
class Pump {
 public:
  Pump(Stream& stream, int first, const Pace& pace, const LineSource& source,
       const Sink<Result>& sink)
      : stream_(&stream), pace_(pace), source_(&source), sink_(&sink), answered_(first) {}

  void run_in_turn() {
    for (int line = answered_; send(line, {}) && receive(); ++line) {
    }
    stream_->close();
    while (wanted_ && receive()) {
    }
  }

  void run_overlapped() {
    const int first = answered_;
    std::exception_ptr sender_error;
    std::jthread sender([&](const std::stop_token& stop) {
      const std::stop_callback unblock(stop, [&] { stream_->cancel(); });
      try {
        for (int line = first; send(line, stop); ++line) {
        }
      } catch (...) {
        sender_error = std::current_exception();
      }
      stream_->close();
    });
    const std::jthread impatience(
        [&](const std::stop_token& stop) { cancel_after_interrupt(stop); });
    while (receive()) {
    }
    sender.request_stop();
    sender.join();
    if (sender_error) {
      std::rethrow_exception(sender_error);
    }
  }

 private:
  /// The answers that are due get two seconds, since the server may never give them.
  void cancel_after_interrupt(const std::stop_token& stop) {
    std::condition_variable_any never;
    std::unique_lock lock(mutex_);
    const auto pause = [&](auto time) { never.wait_for(lock, stop, time, [] { return false; }); };
    while (!interrupted() && !stop.stop_requested()) {
      pause(std::chrono::milliseconds(100));
    }
    pause(std::chrono::seconds(2));
    if (!stop.stop_requested()) {
      stream_->cancel();
    }
  }

  bool send(int line, const std::stop_token& stop) {
    const std::span<const std::byte> samples = (*source_)(line, stop);
    if (samples.empty()) {
      return false;
    }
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
    const std::optional<Result> result = stream_->receive();
    if (!result) {
      return false;
    }
    const double seconds = 1e-9 * static_cast<double>(client::now_ns() - result->capture_time_ns());
    check_answered(*result);
    {
      const std::scoped_lock lock(mutex_);
      ++answered_;
    }
    answer_came_.notify_one();
    wanted_ = (*sink_)(*result, seconds);
    return wanted_;
  }

  Stream* stream_;
  Pace pace_;
  const LineSource* source_;
  const Sink<Result>* sink_;
  Clock::time_point start_ = pace_.start.value_or(Clock::now());
  bool wanted_ = true;
  std::mutex mutex_;
  std::condition_variable_any answer_came_;
  int answered_;
};

}  // namespace

void pump(client::LineStream& stream, int first, const Pace& pace, const LineSource& source,
          const LineSink& sink) {
  Pump camera(stream, first, pace, source, sink);
  if (pace.window == 1) {
    camera.run_in_turn();
  } else {
    camera.run_overlapped();
  }
}

void pump(client::FrameStream& stream, const LineSource& source,
          const Sink<v1::FrameResult>& sink) {
  Pump(stream, 0, {}, source, sink).run_overlapped();
}

}  // namespace unscatter::cli
