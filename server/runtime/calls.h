#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/base/stopwatch.h"
#include "core/device/job.h"
#include "server/base/ending.h"

namespace unscatter::server {

enum class CallKind : std::uint8_t { kStream, kJob, kQuery };

/// What is known of a call. None of it was written by the client.
struct CallFacts {
  std::string id;
  std::string method;
  CallKind kind;
  std::string peer;
  std::string token_digest;  ///< Empty if the server asks for none.
  Stopwatch age;
  std::uint64_t lines = 0;
  std::uint64_t late_lines = 0;
  double lines_per_second = 0;  ///< Over about the last second.
  Progress progress{};
};

/// An open call, as its handler and the server's other threads share it. Thread-safe.
class Call {
 public:
  /// Gives the client this status at once, even while the handler waits for it. It is called under
  /// the list's lock, which keeps the handler from leaving meanwhile, and must not block.
  using Abort = std::function<void(const Ending&)>;

  Call(CallFacts facts, Abort abort) : facts_(std::move(facts)), abort_(std::move(abort)) {}

  [[nodiscard]] CallFacts facts() const;

  /// Asks the handler to end the call so. The first ending stands.
  void end(const Ending& ending);
  [[nodiscard]] std::optional<Ending> ending() const;

  /// A stream calls this for each request. If it returns true, the request must be answered.
  [[nodiscard]] bool accept_request();
  void count_answer();
  void count_line(bool late);
  void set_progress(const Progress& progress);
  /// To be called around each write, which a client that does not read would hold up for good.
  void set_sending(bool sending);
  /// Likewise around each read of a job that is fed in chunks.
  void set_receiving(bool receiving);

 private:
  friend class Calls;
  void look_after(double idle_seconds);

  mutable std::mutex mutex_;
  CallFacts facts_;
  Abort abort_;
  std::optional<Ending> ending_;
  Stopwatch since_ending_;
  bool draining_ = false;
  bool sending_ = false;
  bool receiving_ = false;
  int unanswered_ = 0;
  Stopwatch quiet_;
  Stopwatch since_rate_;
  std::uint64_t lines_at_rate_ = 0;
};

/// The calls that are open. Thread-safe, and must outlive them.
class Calls {
 public:
  /// Takes the call off the list when it is destroyed. Its Abort is never called after that.
  using Handle = std::unique_ptr<Call, std::function<void(Call*)>>;

  static Ending stopping() {
    return {.code = Code::kUnavailable,
            .message = "the server is stopping; try again or elsewhere"};
  }

  /// Throws Refusal for a stream or a job once the server is draining.
  [[nodiscard]] Handle open(CallFacts facts, Call::Abort abort);

  /// Streams and jobs, oldest first.
  [[nodiscard]] std::vector<CallFacts> list() const;

  [[nodiscard]] bool has_any_from(const std::string& peer) const;

  /// Ends the streams and jobs that are chosen, and returns how many they were.
  int end(const Ending& ending, const std::function<bool(const CallFacts&)>& chosen);
  void end_all(const Ending& ending);

  /// From now on no work is taken, and a stream ends once it has answered what it accepted.
  void drain();
  [[nodiscard]] bool draining() const;

  /// To be called several times a second. It ends streams that are drained, and calls quiet for
  /// `idle_seconds` unless that is 0, and aborts calls whose handlers have not seen their ending.
  void look_after(double idle_seconds);

 private:
  mutable std::mutex mutex_;
  std::list<Call> calls_;
  bool draining_ = false;
};

}  // namespace unscatter::server
