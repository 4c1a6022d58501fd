#include "server/runtime/calls.h"

#include <fmt/format.h>

namespace unscatter::server {

CallFacts Call::facts() const {
  const std::scoped_lock lock(mutex_);
  return facts_;
}

void Call::end(const Ending& ending) {
  const std::scoped_lock lock(mutex_);
  if (!ending_) {
    ending_ = ending;
    since_ending_ = {};
  }
}

std::optional<Ending> Call::ending() const {
  const std::scoped_lock lock(mutex_);
  return ending_;
}

bool Call::accept_request() {
  const std::scoped_lock lock(mutex_);
  if (draining_ || ending_) {
    return false;
  }
  ++unanswered_;
  quiet_ = {};
  return true;
}

void Call::count_answer() {
  const std::scoped_lock lock(mutex_);
  --unanswered_;
  quiet_ = {};
}

void Call::count_line(bool late) {
  const std::scoped_lock lock(mutex_);
  ++facts_.lines;
  facts_.late_lines += late ? 1 : 0;
}

void Call::set_progress(const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  facts_.progress = progress;
}

void Call::set_sending(bool sending) {
  const std::scoped_lock lock(mutex_);
  sending_ = sending;
  quiet_ = {};
}

void Call::set_receiving(bool receiving) {
  const std::scoped_lock lock(mutex_);
  receiving_ = receiving;
  quiet_ = {};
}

void Call::look_after(double idle_seconds) {
  // Time for a job to notice, and for a client to read its last answers before the status.
  constexpr double kAbortAfterSeconds = 0.1;
  const std::scoped_lock lock(mutex_);
  if (ending_) {
    if (abort_ && since_ending_.seconds() > kAbortAfterSeconds) {
      std::exchange(abort_, nullptr)(*ending_);
    }
    return;
  }
  since_ending_ = {};
  const bool is_working =
      !sending_ && !receiving_ && (facts_.kind == CallKind::kJob || unanswered_ > 0);
  if (draining_ && facts_.kind == CallKind::kStream && unanswered_ == 0) {
    ending_ = Calls::stopping();
  } else if (idle_seconds > 0 && !is_working && quiet_.seconds() > idle_seconds) {
    ending_ = {
        .code = Code::kUnavailable,
        .message = fmt::format("the call has {} for {:g} s, and loses its place; open another",
                               sending_ ? "not read its answers" : "sent nothing", idle_seconds)};
  }
  if (const double seconds = since_rate_.seconds(); seconds >= 1) {
    facts_.lines_per_second = static_cast<double>(facts_.lines - lines_at_rate_) / seconds;
    lines_at_rate_ = facts_.lines;
    since_rate_ = {};
  }
}

Calls::Handle Calls::open(CallFacts facts, Call::Abort abort) {
  const std::scoped_lock lock(mutex_);
  if (draining_ && facts.kind != CallKind::kQuery) {
    throw Refusal(stopping());
  }
  const auto place = calls_.emplace(calls_.end(), std::move(facts), std::move(abort));
  return {&*place, [this, place](Call* /*call*/) {
            const std::scoped_lock closing(mutex_);
            calls_.erase(place);
          }};
}

std::vector<CallFacts> Calls::list() const {
  const std::scoped_lock lock(mutex_);
  std::vector<CallFacts> all;
  for (const Call& call : calls_) {
    if (CallFacts facts = call.facts(); facts.kind != CallKind::kQuery) {
      all.push_back(std::move(facts));
    }
  }
  return all;
}

bool Calls::has_any_from(const std::string& peer) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(calls_, [&](const Call& call) { return call.facts_.peer == peer; });
}

int Calls::end(const Ending& ending, const std::function<bool(const CallFacts&)>& chosen) {
  const std::scoped_lock lock(mutex_);
  int count = 0;
  for (Call& call : calls_) {
    if (const CallFacts facts = call.facts(); facts.kind != CallKind::kQuery && chosen(facts)) {
      call.end(ending);
      ++count;
    }
  }
  return count;
}

void Calls::end_all(const Ending& ending) {
  end(ending, [](const CallFacts& /*any*/) { return true; });
}

void Calls::drain() {
  const std::scoped_lock lock(mutex_);
  draining_ = true;
  for (Call& call : calls_) {
    const std::scoped_lock own(call.mutex_);
    call.draining_ = true;
  }
}

bool Calls::draining() const {
  const std::scoped_lock lock(mutex_);
  return draining_;
}

void Calls::look_after(double idle_seconds) {
  const std::scoped_lock lock(mutex_);
  for (Call& call : calls_) {
    call.look_after(idle_seconds);
  }
}

}  // namespace unscatter::server
