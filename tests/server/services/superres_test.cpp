#include <gmock/gmock.h>

#include "tests/support/calls.h"
#include "tests/support/engines.h"
#include "tests/support/served.h"

namespace unscatter {
namespace {

using testing::HasSubstr;

class ResolveCalls : public test::EngineTest {
 protected:
  ResolveCalls() {
    for (int i = 0; i < 6 * 20 * 30; ++i) {
      const auto [frame, voxel] = std::div(i, 600);
      const auto [y, x] = std::div(voxel, 30);
      const double distance = std::hypot(x + 0.25 * frame - 14, y - 0.4 * frame - 9);
      values_.push_back(static_cast<float>(std::exp(-distance * distance / 20)));
    }
    *request_.mutable_frames() = v1::make_array<float>(values_, {6, 1, 1, 20, 30});
    request_.mutable_settings()->set_slides(true);
    *setup_.mutable_shape() = request_.frames().shape();
    *setup_.mutable_settings() = request_.settings();
  }

  /// Sends these values seven at a time.
  v1::ResolveReport send(const client::Client& client, std::span<const float> values) {
    return client.resolve_series(
        setup_,
        [&] {
          const std::span<const float> some = values.first(std::min<std::size_t>(7, values.size()));
          values = values.subspan(some.size());
          return some;
        },
        [&](std::span<const float> some) {
          results_.insert(results_.end(), some.begin(), some.end());
        });
  }

  static std::string message_of(const std::function<void()>& call) {
    const std::optional<client::Error> error = test::error_of(call);
    return error ? error->what() : "";
  }

  std::vector<float> values_;
  std::vector<float> results_;
  v1::ResolveRequest request_;
  v1::SeriesSetup setup_;
};

TEST_P(ResolveCalls, AllThreeGiveIdenticalResults) {
  const test::Served served(engine_);
  const v1::ResolveResponse whole = served.client.resolve(request_);
  EXPECT_THAT(whole.images().shape(), testing::ElementsAre(6, 1, 1, 40, 60));
  EXPECT_EQ(whole.report().used().window(), 4);
  EXPECT_NEAR(whole.report().shifts(5).x_voxels(), 1.25, 0.025);
  EXPECT_NEAR(whole.report().shifts(5).y_voxels(), -2, 0.025);

  v1::Progress last;
  const auto watch = [&](const v1::Progress& progress) {
    last = progress;
    return true;
  };
  EXPECT_TRUE(served.client.resolve(request_, {.on_progress = watch}).images().data() ==
              whole.images().data());
  EXPECT_EQ(last.done(), 6 * 50);
  EXPECT_EQ(send(served.client, values_).objective(50), whole.report().objective(50));
  EXPECT_TRUE(v1::make_array<float>(results_, {}).data() == whole.images().data());
}

TEST_P(ResolveCalls, FaultsAreRefusedByName) {
  const test::Served served(engine_);
  const auto sending = [&](std::span<const float> values) {
    return message_of([&] { send(served.client, values); });
  };
  EXPECT_THAT(sending(std::span(values_).subspan(9)), HasSubstr("9 values short"));
  values_.push_back(0);
  EXPECT_THAT(sending(values_), HasSubstr("more values"));
  setup_.set_shape(0, 1);
  EXPECT_THAT(sending({}), HasSubstr("only one frame"));
  setup_.set_shape(0, 4);
  setup_.set_shape(3, 10'000);
  setup_.set_shape(4, 10'000);
  EXPECT_THAT(sending({}), HasSubstr("400000000 voxels; the limit is 134217728"));
  request_.mutable_frames()->set_shape(4, 31);
  EXPECT_THAT(message_of([&] { std::ignore = served.client.resolve(request_); }),
              HasSubstr("14400 bytes"));
}

TEST_P(ResolveCalls, AClientThatFailsOrFallsSilentLosesItsPlace) {
  const test::Served served(engine_, {.idle_timeout = std::chrono::milliseconds(200)});
  const auto is_free = [&] { return served.client.status().running_jobs() == 0; };
  const auto failing = []() -> std::span<const float> { throw std::out_of_range("the disk"); };
  EXPECT_THROW(served.client.resolve_series(setup_, failing, {}), std::out_of_range);
  EXPECT_TRUE(test::eventually(is_free));

  const auto silent = [&] {
    EXPECT_TRUE(test::eventually([&] { return !is_free(); }));
    EXPECT_TRUE(test::eventually(is_free));
    return std::span<const float>();
  };
  EXPECT_THAT(message_of([&] { served.client.resolve_series(setup_, silent, {}); }),
              HasSubstr("sent nothing"));
}

INSTANTIATE_TEST_SUITE_P(Engines, ResolveCalls, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter
