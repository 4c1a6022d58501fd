#include <thread>

#include <gmock/gmock.h>

#include "tests/support/engines.h"
#include "tests/support/files.h"
#include "tests/support/served.h"

namespace unscatter {
namespace {

using namespace std::chrono_literals;
using Kind = client::Error::Kind;
using test::Served;

v1::SimulateRequest slab(std::uint64_t photons) {
  v1::SimulateRequest request;
  request.set_seed(0);
  v1::Run& run = *request.add_runs();
  run.set_photons(photons);
  v1::Layer& layer = *run.add_layers();
  layer.set_n(1);
  layer.set_mua_per_cm(10);
  layer.set_mus_per_cm(90);
  layer.set_g(0.75);
  layer.set_thickness_cm(0.02);
  return request;
}

auto fails_as(Kind kind) {
  return testing::Throws<client::Error>(testing::Property(&client::Error::kind, kind));
}

void wait_for_jobs(const Served& served, unsigned jobs) {
  while (served.client.status().running_jobs() != jobs) {
    std::this_thread::yield();
  }
}

/// A job that runs for as long as this lives.
std::jthread endless_job(const Served& served) {
  std::jthread job([&](const std::stop_token& stop) {
    const client::JobOptions options{
        .on_progress = [&](const v1::Progress&) { return !stop.stop_requested(); }};
    EXPECT_THAT([&] { std::ignore = served.client.simulate(slab(1'000'000'000'000), options); },
                fails_as(Kind::kCancelled));
  });
  wait_for_jobs(served, 1);
  return job;
}

TEST(MonteCarloService, EchoesARunThatGivesTheSameResultAlone) {
  const Served served;
  v1::SimulateRequest request = slab(10'000);
  *request.add_runs() = request.runs(0);
  request.clear_seed();
  const v1::SimulateResponse batch = served.client.simulate(request);
  EXPECT_EQ(batch.results(1).run().stream(), 1);
  EXPECT_EQ(batch.results(1).run().roulette(), v1::ROULETTE_FAST);
  EXPECT_FALSE(batch.results(1).has_profiles());
  EXPECT_NE(batch.results(0).transmittance(), batch.results(1).transmittance());

  v1::SimulateRequest again;
  again.set_seed(batch.seed());
  *again.add_runs() = batch.results(1).run();
  EXPECT_EQ(served.client.simulate(again).results(0).DebugString(), batch.results(1).DebugString());
}

TEST(MonteCarloService, ReportsProgressUpToTheTotal) {
  const Served served;
  std::vector<std::uint64_t> done;
  const v1::SimulateResponse response =
      served.client.simulate(slab(300'000), {.on_progress = [&](const v1::Progress& progress) {
                               EXPECT_EQ(progress.total(), 300'000);
                               done.push_back(progress.done());
                               return true;
                             }});
  EXPECT_TRUE(std::ranges::is_sorted(done));
  EXPECT_EQ(done.back(), 300'000);
  EXPECT_EQ(response.results(0).DebugString(),
            served.client.simulate(slab(300'000)).results(0).DebugString());
}

TEST(MonteCarloService, ALargeReplyArrivesWhole) {
  v1::SimulateRequest request = slab(1000);
  v1::Run& run = *request.mutable_runs(0);
  run.mutable_profiles()->set_absorption_rz_per_cm3(true);
  run.mutable_grid()->set_dz_cm(1e-5);
  run.mutable_grid()->set_dr_cm(1e-4);
  run.mutable_grid()->set_nz(2000);
  run.mutable_grid()->set_nr(1000);
  const v1::Array grid =
      Served().client.simulate(request).results(0).profiles().absorption_rz_per_cm3();
  EXPECT_THAT(grid.shape(), testing::ElementsAre(1000, 2000));
  EXPECT_EQ(v1::elements<double>(grid).size(), 2'000'000);
}

TEST(MonteCarloService, RefusesWhatIsMissingUnknownOrTooMuch) {
  const Served served(nullptr, {.limits = {.max_photons = 1000}});
  const auto with = [&](const std::function<void(v1::Run&)>& spoil) {
    return [&served, spoil] {
      v1::SimulateRequest request = slab(600);
      spoil(*request.mutable_runs(0));
      std::ignore = served.client.simulate(request);
    };
  };
  const auto refuses = [](const char* words) { return test::refuses<client::Error>(words); };
  EXPECT_THAT(with([](v1::Run& run) { run.mutable_layers(0)->clear_g(); }),
              refuses("run 1: layer 1: g is missing"));
  EXPECT_THAT(with([](v1::Run& run) { run.mutable_layers(0)->clear_thickness_cm(); }),
              refuses("thickness_cm is missing"));
  EXPECT_THAT(with([](v1::Run& run) { run.clear_photons(); }), refuses("photons is 0"));
  EXPECT_THAT(with([](v1::Run& run) { run.set_photons(1001); }),
              refuses("at most 1000 in one call"));
  EXPECT_THAT(with([](v1::Run& run) { run.set_roulette(static_cast<v1::Roulette>(9)); }),
              refuses("roulette is 9"));
  EXPECT_THAT([&] { std::ignore = served.client.simulate({}); }, refuses("runs is 0"));
}

TEST(MonteCarloService, AFullServerRefusesJobs) {
  const Served served(nullptr, {.limits = {.max_jobs = 1}});
  const std::jthread job = endless_job(served);
  EXPECT_THAT([&] { std::ignore = served.client.simulate(slab(1)); }, fails_as(Kind::kNoRoom));
}

class JobsOn : public test::EngineTest {};

TEST_P(JobsOn, ADeadlineStopsTheWork) {
  const Served served(engine_);
  EXPECT_THAT(
      [&] { std::ignore = served.client.simulate(slab(1'000'000'000'000), {.timeout = 100ms}); },
      fails_as(Kind::kDeadline));
  wait_for_jobs(served, 0);
}

TEST_P(JobsOn, LinesAndShortJobsPassALongJobUnchanged) {
  const Served served(engine_);
  const test::Camera camera;
  client::LineStream stream = camera.open(served.client);
  const auto answers = [&] {
    stream.send(0, camera.line(0));
    return stream.receive()->maps().DebugString() +
           served.client.simulate(slab(200'000)).results(0).DebugString();
  };
  const std::string undisturbed = answers();
  wait_for_jobs(served, 0);
  const std::jthread job = endless_job(served);
  EXPECT_EQ(answers(), undisturbed);
}

INSTANTIATE_TEST_SUITE_P(Engines, JobsOn, testing::ValuesIn(test::main_engines()),
                         test::engine_name);

}  // namespace
}  // namespace unscatter
