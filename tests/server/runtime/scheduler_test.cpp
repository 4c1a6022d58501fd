#include "server/runtime/scheduler.h"

#include <thread>

#include <gmock/gmock.h>

#include "core/base/error.h"
#include "core/base/lru_cache.h"
#include "server/runtime/calls.h"
#include "server/runtime/pipeline.h"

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

/// For ThreadSanitizer above all: streams, jobs, an operator and the keeper, all at once.
TEST(Scheduler, StreamsAndJobsComeAndGoWhileCallsAreEnded) {
  Scheduler scheduler({.max_streams = 2, .max_jobs = 2, .max_memory_mib = 3});
  Calls calls;
  std::atomic<int> answered = 0;
  std::atomic<int> started = 0;
  const auto stream = [&](Call& call) {
    const Scheduler::Ticket place = scheduler.admit_stream();
    std::array<Scheduler::Ticket, 3> urgency;
    Pipeline pipeline(3);
    for (int line = 0; line < 20 && call.accept_request(); ++line, ++started) {
      const int slot = pipeline.acquire_slot();
      urgency[slot] = scheduler.begin_urgent();
      pipeline.queue([&, slot] {
        urgency[slot].reset();
        pipeline.release_slot(slot);
        call.count_line(false);
        call.count_answer();
        ++answered;
      });
    }
  };
  const auto job = [&](Call& call) {
    const Scheduler::Ticket place = scheduler.admit_job();
    const Scheduler::Ticket memory = scheduler.admit_memory(2 * kMebibyte);
    scheduler.take_turn([&](const Slice&) { call.set_progress({1, 2}); },
                        [&] { return call.ending().has_value(); });
  };
  {
    const std::jthread keeper([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        calls.end({.code = Code::kAborted}, [](const CallFacts& call) { return call.lines == 7; });
        calls.look_after(1);
        EXPECT_LE(scheduler.load().memory_mib, 3);
        std::this_thread::yield();
      }
    });
    std::vector<std::jthread> clients(6);
    for (int i = 0; i < 6; ++i) {
      clients[i] = std::jthread([&, kind = i % 2 == 0 ? CallKind::kStream : CallKind::kJob] {
        for (int round = 0; round < 100; ++round) {
          const Calls::Handle call = calls.open({.kind = kind}, [](const Ending&) {});
          try {
            kind == CallKind::kStream ? stream(*call) : job(*call);
          } catch (const std::runtime_error& refused) {
            EXPECT_STRNE(refused.what(), "");
          }
        }
      });
    }
  }
  EXPECT_GT(started, 0);
  EXPECT_EQ(answered, started);
  const Scheduler::Load load = scheduler.load();
  EXPECT_EQ(load.streams + load.jobs + load.urgent + load.memory_mib + calls.list().size(), 0);
}

TEST(Scheduler, AJobsPlanningWaitsForACamerasAndCanBeCancelledMeanwhile) {
  Scheduler scheduler({});
  int asked = 0;
  std::atomic<int> done = 0;
  const auto cancelled = [&] { return ++asked == 5; };
  const BatchPreparation batch(
      [&](const std::function<void()>& work) { scheduler.take_host_turn(work, cancelled); },
      cancelled);
  Scheduler::Ticket camera = scheduler.begin_opening();
  EXPECT_THROW(for_each_in_parallel(100, [&](int) { ++done; }), Cancelled);
  EXPECT_EQ(done, 0);
  camera.reset();
  for_each_in_parallel(100, [&](int) { for_each_in_parallel(2, [&](int) { ++done; }); });
  EXPECT_EQ(done, 200);
}

TEST(Scheduler, ACameraDoesNotWaitForWhatAJobIsMaking) {
  LruCache<int, int> cache(1);
  const BatchPreparation batch([](const auto& work) { work(); }, [] { return false; });
  cache.get(1, [&] {
    std::jthread([&] { EXPECT_EQ(*cache.get(1, [] { return 7; }), 7); }).join();
    return 7;
  });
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
