#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "client/duplex.h"
#include "unscatter/v1/lines.pb.h"

namespace unscatter::client {

/// A camera's stream through as many calls as it takes. It keeps each request until its answer has
/// come. When a call breaks, the receiving thread opens another and sends those again.
class ResumingLines {
 public:
  using Request = v1::InvertLinesRequest;
  using Response = v1::InvertLinesResponse;

  ResumingLines(std::shared_ptr<const Link> link, v1::StreamSetup setup);

  [[nodiscard]] const v1::StreamOpened& opened() const { return opened_; }
  [[nodiscard]] std::string call_id() const;

  /// `fill` gets an empty request, or an earlier line's with its buffer.
  bool send(const std::function<void(Request&)>& fill);
  void close();
  void cancel();
  /// False at the stream's good end.
  bool receive(Response& response);

 private:
  using Call = Duplex<Request, Response>;
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::shared_ptr<Call> open() const;
  void send_backlog();
  void take_answer(const Response& response);
  /// Opens another call, or notes the failure. False if nothing is left to do.
  bool resume(Error error);
  void reopen();

  std::shared_ptr<const Link> link_;
  v1::StreamSetup setup_;
  std::mutex writing_;        ///< Keeps requests in order. It is taken before `mutex_`.
  mutable std::mutex mutex_;  ///< Never held while waiting for the network.
  std::condition_variable changed_;
  std::shared_ptr<Call> call_;
  v1::StreamOpened opened_;
  std::deque<std::shared_ptr<Request>> unanswered_;
  std::size_t written_ = 0;  ///< Of those, to the present call.
  std::shared_ptr<Request> spare_;
  std::shared_ptr<Request>
      references_;  ///< The last that were answered, with any panel since found.
  std::optional<Clock::time_point> outage_;  ///< Since when lines have waited for a server.
  bool is_closed_ = false;
  bool is_cancelled_ = false;
  std::optional<Error> failure_;
};

}  // namespace unscatter::client
