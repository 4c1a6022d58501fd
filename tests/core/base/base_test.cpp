#include <atomic>
#include <future>

#include <gmock/gmock.h>

#include "core/base/error.h"
#include "core/base/lru_cache.h"
#include "core/base/parallel.h"

namespace unscatter {
namespace {

TEST(ThreadPool, RunsEachTaskOnceAndServesAgainAfterAFailure) {
  ThreadPool pool(3);
  std::atomic<int> begun = 0;
  const auto failing = [&](int /*task*/) {
    ++begun;
    throw InvalidInput("no");
  };
  EXPECT_THROW(pool.for_each(1000, failing), InvalidInput);
  EXPECT_LE(begun, 3);

  std::vector<int> runs(1000);
  pool.for_each(1000, [&](int task) { ++runs[task]; });
  EXPECT_THAT(runs, testing::Each(1));
}

TEST(ThreadPool, BeginsNoTaskOnceCancelled) {
  int done = 0;
  const auto count = [&](int /*task*/) { ++done; };
  EXPECT_THROW(ThreadPool(1).for_each(10, count, [&] { return done == 4; }), Cancelled);
  EXPECT_EQ(done, 4);
}

TEST(LruCache, ForgetsWhatWasUsedLongestAgo) {
  LruCache<char, int> cache(2);
  int made = 0;
  std::vector<int> values;
  for (const char key : std::string_view("abacab")) {
    values.push_back(*cache.get(key, [&] { return ++made; }));
  }
  EXPECT_THAT(values, testing::ElementsAre(1, 2, 1, 3, 1, 4));
}

TEST(LruCache, KeepsNoFailureAndLetsOtherKeysPassWhileOneIsMade) {
  LruCache<char, int> cache(2);
  EXPECT_THROW(cache.get('a', []() -> int { throw InvalidInput("no"); }), InvalidInput);
  const auto from_another_thread = [&] {
    return *std::async(std::launch::async, [&] { return cache.get('b', [] { return 7; }); }).get();
  };
  EXPECT_EQ(*cache.get('a', from_another_thread), 7);

  EXPECT_THROW(cache.get('c', []() -> int { throw InvalidInput("no"); }), InvalidInput);
  EXPECT_EQ(*cache.get('b', [] { return 0; }), 7);
}

}  // namespace
}  // namespace unscatter
