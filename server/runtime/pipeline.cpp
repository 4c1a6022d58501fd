#include "server/runtime/pipeline.h"

#include <numeric>
#include <utility>

namespace unscatter::server {
namespace {

/// Refusals and skips take no slot, so answers need a bound of their own.
constexpr std::size_t kMaxAnswersDue = 256;

std::vector<int> numbered(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

Pipeline::Pipeline(int slots)
    : slots_(slots), free_slots_(numbered(slots)), thread_([this] { give_answers(); }) {}

Pipeline::~Pipeline() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  answer_due_.notify_one();
}

int Pipeline::acquire_slot() {
  while (true) {
    if (const std::optional<int> slot = try_acquire_slot()) {
      return *slot;
    }
    std::unique_lock lock(mutex_);
    room_.wait(lock, [&] { return !free_slots_.empty(); });
  }
}

std::optional<int> Pipeline::try_acquire_slot() {
  const std::scoped_lock lock(mutex_);
  if (free_slots_.empty()) {
    return std::nullopt;
  }
  // The slot that was freed last is the likeliest to be in cache.
  const int slot = free_slots_.back();
  free_slots_.pop_back();
  return slot;
}

void Pipeline::release_slot(int slot) {
  const std::scoped_lock lock(mutex_);
  free_slots_.push_back(slot);
  room_.notify_one();
}

void Pipeline::wait_until_idle() {
  std::unique_lock lock(mutex_);
  room_.wait(lock, [&] { return free_slots_.size() == slots_; });
}

void Pipeline::queue(Answer answer) {
  std::unique_lock lock(mutex_);
  room_.wait(lock, [&] { return answers_.size() < kMaxAnswersDue; });
  answers_.push_back(std::move(answer));
  lock.unlock();
  answer_due_.notify_one();
}

void Pipeline::give_answers() {
  while (true) {
    std::unique_lock lock(mutex_);
    answer_due_.wait(lock, [&] { return closing_ || !answers_.empty(); });
    if (answers_.empty()) {
      return;
    }
    if (answers_.size() == kMaxAnswersDue) {
      room_.notify_one();
    }
    const Answer answer = std::move(answers_.front());
    answers_.pop_front();
    lock.unlock();
    answer();
  }
}

}  // namespace unscatter::server
