#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace unscatter::server {

/// The machinery of a real-time stream. The thread that reads requests starts their work in an
/// engine's slots, and the pipeline's own thread answers them in order, so that an answer never
/// waits for the next request. Slots and answers are both bounded: a client that sends without
/// reading ends up blocking the reading thread, and then itself.
class Pipeline {
 public:
  /// Waits for a request's work, if it has any, and sends the reply. Must not throw.
  using Answer = std::function<void()>;

  explicit Pipeline(int slots);

  /// Gives all answers that are still due.
  ~Pipeline();

  int acquire_slot();
  std::optional<int> try_acquire_slot();
  void release_slot(int slot);

  /// Waits until every slot is free.
  void wait_until_idle();

  void queue(Answer answer);

 private:
  void give_answers();

  std::size_t slots_;
  std::mutex mutex_;
  std::condition_variable room_;
  std::condition_variable answer_due_;
  std::vector<int> free_slots_;
  std::deque<Answer> answers_;
  bool closing_ = false;
  std::jthread thread_;
};

}  // namespace unscatter::server
