#include "server/scheduler.h"

#include <thread>

#include <gmock/gmock.h>

#include "core/error.h"

namespace unscatter::server {
namespace {

bool never() {
  return false;
}

TEST(Scheduler, KernelsAreShortWhileAStreamIsOpen) {
  Scheduler scheduler({});
  const auto longest_kernel = [&] {
    double seconds = 0;
    scheduler.take_turn([&](const Slice& slice) { seconds = slice.longest_kernel_seconds; }, never);
    return seconds;
  };
  const double alone = longest_kernel();
  Scheduler::Ticket stream = scheduler.admit_stream();
  EXPECT_LT(longest_kernel(), alone / 4);
  stream.reset();
  EXPECT_EQ(longest_kernel(), alone);
}

TEST(Scheduler, TurnsNeverOverlap) {
  Scheduler scheduler({});
  int turns = 0;
  std::vector<std::jthread> jobs(4);
  for (std::jthread& job : jobs) {
    job = std::jthread([&] {
      for (int turn = 0; turn < 200; ++turn) {
        scheduler.take_turn(
            [&](const Slice&) {
              const int before = turns;
              std::this_thread::yield();
              turns = before + 1;
            },
            never);
      }
    });
  }
  jobs.clear();
  EXPECT_EQ(turns, 800);
}

TEST(Scheduler, AWaitingJobCanBeCancelledAndAFailedTurnIsGivenUp) {
  Scheduler scheduler({});
  const auto outer = [&](const Slice&) {
    int asked = 0;
    scheduler.take_turn([](const Slice&) { FAIL(); }, [&] { return ++asked == 2; });
  };
  EXPECT_THROW(scheduler.take_turn(outer, never), Cancelled);
  bool ran = false;
  scheduler.take_turn([&](const Slice&) { ran = true; }, never);
  EXPECT_TRUE(ran);
}

TEST(Scheduler, JobsYieldToLinesButAreNotStarved) {
  Scheduler scheduler({});
  int polls = 0;
  const auto polls_in_a_turn = [&] {
    polls = 0;
    scheduler.take_turn([](const Slice&) {}, [&] { return ++polls < 0; });
    return polls;
  };
  const int undisturbed = polls_in_a_turn();
  const Scheduler::Ticket line = scheduler.begin_urgent();
  EXPECT_GT(std::max({polls_in_a_turn(), polls_in_a_turn(), polls_in_a_turn()}), undisturbed);
}

}  // namespace
}  // namespace unscatter::server
