// Starting, stopping, and devices that fail.
#include <semaphore>

#include <gmock/gmock.h>

#include "core/skin/line_plan.h"
#include "gpu/engine.h"
#include "tests/support/calls.h"
#include "tests/support/engines.h"
#include "tests/support/files.h"
#include "tests/support/hooked_engine.h"
#include "tests/support/served.h"
#include "tests/support/skins.h"

namespace unscatter {
namespace {

using test::error_of;
using test::eventually;
using test::HookedEngine;
using test::Served;
using testing::HasSubstr;
using Kind = client::Error::Kind;

TEST(Lifecycle, NothingSaysServingBeforeTheKernelsAreWarm) {
  const server::Address pages = server::Address::parse(Served().server.metrics_address());
  const auto engine = std::make_shared<HookedEngine>();
  std::vector<int> statuses;
  engine->before_finish = [&] {
    statuses = {test::http_get(pages.text(), "/readyz").status,
                test::http_get(pages.text(), "/healthz").status};
  };
  const server::Address any{.host = "127.0.0.1"};
  const server::Server server(engine,
                              {.listen = any, .metrics = pages, .probes = any, .warm_up = true});
  EXPECT_THAT(statuses, testing::ElementsAre(503, 200));
  EXPECT_EQ(test::http_get(pages.text(), "/readyz").status, 200);
  EXPECT_TRUE(test::is_serving(server.address(), "unscatter.v1.LineService"));
  EXPECT_TRUE(test::is_serving(server.probes_address()));
  EXPECT_THAT(error_of([&] { std::ignore = client::Client(server.probes_address()).status(); })
                  .value()
                  .what(),
              HasSubstr("does not know this call"));
  EXPECT_EQ(client::Client(server.address()).status().latencies_size(), 0);
}

TEST(Lifecycle, StoppingAnswersAcceptedLinesAndGivesEveryCallAStatus) {
  std::counting_semaphore<> gate(0);
  const auto engine = std::make_shared<HookedEngine>();
  engine->before_finish = [&] { gate.acquire(); };
  auto served = std::make_unique<Served>(engine, server::Options{.grace = std::chrono::seconds(4)});
  const client::Client client = served->client;
  const std::string address = served->server.address();
  const std::string pages = served->server.metrics_address();
  const test::Camera camera;
  client::LineStream idle = camera.open(client);
  client::LineStream busy = camera.open(client);
  std::future<client::Error> job = test::start_endless_job(client);
  for (int line = 0; line < 3; ++line) {
    busy.send(line, camera.line(line));
  }
  ASSERT_TRUE(eventually([&] { return client.status().lines_under_way() == 3; }));

  const std::jthread stopping([&] { served.reset(); });
  EXPECT_TRUE(eventually([&] { return !test::is_serving(address); }));
  EXPECT_EQ(test::http_get(pages, "/readyz").body, "stopping\n");
  std::vector<std::optional<client::Error>> errors = {
      error_of([&] { std::ignore = client.fit(test::one_spectrum()); }),
      error_of([&] { idle.receive(); })};
  busy.send(3, camera.line(3));
  gate.release(4);
  for (int line = 0; line < 3; ++line) {
    EXPECT_TRUE(busy.receive().value().has_maps());
  }
  errors.push_back(error_of([&] { busy.receive(); }));
  errors.emplace_back(job.get());
  for (const std::optional<client::Error>& error : errors) {
    EXPECT_THAT(error.value().what(), HasSubstr("the server is stopping"));
    EXPECT_TRUE(error->may_retry());
  }
}

TEST(Lifecycle, AJobThatEndsWithinTheGracePeriodKeepsItsResult) {
  std::binary_semaphore begun(0);
  std::binary_semaphore may_go_on(0);
  const auto engine = std::make_shared<HookedEngine>();
  engine->before_open = [&] {
    begun.release();
    may_go_on.acquire();
  };
  auto served =
      std::make_unique<Served>(engine, server::Options{.grace = std::chrono::seconds(100)});
  const client::Client client = served->client;
  auto job = std::async(std::launch::async, [&] { return client.simulate(test::slab_walk(1000)); });
  begun.acquire();
  const std::jthread stopping([&] { served.reset(); });
  EXPECT_TRUE(eventually([&] { return client.status().state() == v1::SERVER_STATE_STOPPING; }));
  may_go_on.release();
  EXPECT_EQ(job.get().results(0).photons(), 1000);
}

TEST(DeviceFaults, AStickyOneFailsEveryCallAndEndsTheServer) {
  const auto engine = std::make_shared<HookedEngine>();
  engine->before_finish = [raw = engine.get()] {
    raw->lost = true;
    throw DeviceError("the card fell out");
  };
  const Served served(engine);
  const test::Camera camera;
  client::LineStream bystander = camera.open(served.client);
  std::future<client::Error> job = test::start_endless_job(served.client);
  client::LineStream stream = camera.open(served.client);
  stream.send(0, camera.line(0));
  for (const client::Error& error : {error_of([&] { stream.receive(); }).value(),
                                     error_of([&] { bystander.receive(); }).value(), job.get()}) {
    EXPECT_EQ(error.kind(), Kind::kUnavailable);
    EXPECT_THAT(error.what(), HasSubstr("fell out"));
  }
  EXPECT_FALSE(test::is_serving(served.server.address()));
  EXPECT_EQ(test::http_get(served.server.metrics_address(), "/healthz").status, 503);
  EXPECT_THAT(test::http_get(served.server.metrics_address(), "/metrics").body,
              HasSubstr("unscatter_device_healthy 0\n"));
  EXPECT_THAT([&] { served.server.serve_until([] { return false; }); },
              test::refuses<DeviceError>("fell out"));
}

TEST(DeviceFaults, AnIdleServerNoticesToo) {
  const auto engine = std::make_shared<HookedEngine>();
  const Served served(engine);
  engine->lost = true;
  EXPECT_THROW(served.server.serve_until([] { return false; }), DeviceError);
}

TEST(DeviceFaults, OthersFailOnlyTheirOwnRequest) {
  const auto engine = std::make_shared<HookedEngine>();
  std::atomic<int> opened = 0;
  engine->before_open = [&] {
    switch (opened > 0 ? ++opened : 0) {
      case 2:
        throw OutOfResources("CUDA is out of memory");
      case 3:
        throw std::bad_alloc();
      case 4:
        throw DeviceError("an invalid launch");
      default:
        return;
    }
  };
  const Served served(engine);
  const test::Camera camera;
  client::LineStream bystander = camera.open(served.client);
  opened = 1;
  const client::Error full = error_of([&] { std::ignore = camera.open(served.client); }).value();
  EXPECT_EQ(full.kind(), Kind::kNoRoom);
  EXPECT_TRUE(full.may_retry());
  EXPECT_EQ(error_of([&] { std::ignore = served.client.fit(test::one_spectrum()); }).value().kind(),
            Kind::kNoRoom);
  EXPECT_EQ(
      error_of([&] { std::ignore = served.client.simulate(test::slab_walk(9)); }).value().kind(),
      Kind::kOther);

  bystander.send(0, camera.line(0));
  EXPECT_TRUE(bystander.receive().value().has_maps());
  EXPECT_EQ(served.client.simulate(test::slab_walk(9)).results_size(), 1);
  EXPECT_TRUE(test::is_serving(served.server.address()));
  EXPECT_EQ(served.client.status().open_streams(), 1);
}

class RealFaultDeathTest : public test::EngineTest {};

/// In a process of its own, since nothing can use the GPU afterwards.
TEST_P(RealFaultDeathTest, TheGpusProbeTellsAStickyErrorFromALackOfMemory) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  skin::LinePlan plan = test::plan({.pixels = 1, .wavelengths_nm = test::camera_wavelengths()});
  skin::LinePlan huge = plan;
  huge.layout.dermal_bands = 2'000'000'000;
  const std::vector<float> spectra(160 * 1000, 0.3F);
  EXPECT_THROW(skin::BatchFit(*engine_, huge, spectra), OutOfResources);
  EXPECT_GT(engine_->probe().total_bytes, engine_->probe().used_bytes);

  plan.camera_bands[0] = -2'000'000'000;
  const auto fault = [&] {
    const Served served(engine_);
    try {
      test::invert(*engine_, plan, spectra.data());
    } catch (const DeviceError&) {
      try {
        served.server.serve_until([] { return false; });
      } catch (const DeviceError& error) {
        std::cerr << error.what();
      }
    }
  };
  EXPECT_EXIT((fault(), std::exit(1)), testing::ExitedWithCode(1),
              "probing the GPU: an illegal memory access");
}

using OtherGpus = test::EngineTest;

TEST_P(OtherGpus, OneWithoutMemoryPoolsGivesTheSameResults) {
  const auto results_on = [](std::shared_ptr<Engine> engine) {
    const Served served(std::move(engine));
    v1::SimulateRequest walk = test::slab_walk(100'000);
    walk.set_seed(1);
    const test::Camera camera;
    client::LineStream stream = camera.open(served.client);
    stream.send(0, camera.line(0));
    return served.client.simulate(walk).results(0).SerializeAsString() +
           stream.receive().value().maps().blood_fraction();
  };
  EXPECT_EQ(results_on(gpu::make_engine({.memory_pools = false})), results_on(engine_));
  std::cout << "measured: "
            << engine_->open_workspace(Priority::kBatch)->hardware().bytes_per_second
            << " bytes/s\n";
}

INSTANTIATE_TEST_SUITE_P(Engines, OtherGpus, testing::Values("cuda"), test::engine_name);
INSTANTIATE_TEST_SUITE_P(Engines, RealFaultDeathTest, testing::Values("cuda"), test::engine_name);

}  // namespace
}  // namespace unscatter
